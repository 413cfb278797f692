use axum::{Router, extract::Request};
use putlog::{Caller, Putlog, action::{Action, Actions}, custom::Custom, page::Pages};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Parcel {
    grams: u32,
}

#[derive(serde::Serialize)]
struct Quote {
    price: String,
}

#[derive(Clone)]
struct User;

impl User {
    async fn find(_id: &serde_json::Value) -> Option<Self> {
        Some(Self)
    }
}

let registry = Putlog::from_toml("database = 'desk.sqlite'\nresources.tickets.expose = ['subject']")?.build().await?;
let actions = Actions::new().get("/status", async || (), Action::new("check_status", "Whether all is well.").mcp());
let app: Router = actions.router();
