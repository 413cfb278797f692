//! Ordinary JSON handlers. They do their own authorization and validation, whoever calls them.

use axum::{
    Json,
    extract::{Path, Query, State},
    http::StatusCode,
};
use putlog::action::Agent;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    db::{self, Db, Ticket},
    error::{Error, Result},
    session::User,
};

const MOST_MATCHES: u32 = 20;

#[derive(Deserialize, JsonSchema)]
pub struct Search {
    /// A word or phrase.
    query: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct NewComment {
    /// Plain text, up to 2,000 characters. Markup such as `</script>` is shown as typed.
    body: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct NewStatus {
    status: Status,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Open,
    Pending,
    Solved,
    Closed,
}

impl Status {
    pub const NAMES: [&str; 4] = ["open", "pending", "solved", "closed"];
}

pub async fn search(State(db): State<Db>, user: User, Query(search): Query<Search>) -> Result<Json<Value>> {
    let mut tickets = db.run(move |db| db::search(db, &user, &search.query, MOST_MATCHES + 1)).await?;
    let has_more = tickets.len() > MOST_MATCHES as usize;
    tickets.truncate(MOST_MATCHES as usize);
    Ok(Json(json!({ "tickets": tickets, "has_more": has_more })))
}

pub async fn add_comment(
    State(db): State<Db>,
    user: User,
    agent: Option<Agent>,
    Path(ticket_id): Path<i64>,
    Json(comment): Json<NewComment>,
) -> Result<(StatusCode, Json<Value>)> {
    if !(1..=2_000).contains(&comment.body.trim().chars().count()) {
        return Err(Error(StatusCode::UNPROCESSABLE_ENTITY, "A comment has 1 to 2,000 characters."));
    }
    let id = db.run(move |db| db::add_comment(db, &user, ticket_id, comment.body.trim(), agent.is_some())).await?;
    Ok((StatusCode::CREATED, Json(json!({ "id": id, "ticket_id": ticket_id }))))
}

pub async fn set_status(
    State(db): State<Db>,
    user: User,
    Path(ticket_id): Path<i64>,
    Json(new): Json<NewStatus>,
) -> Result<Json<Ticket>> {
    db.run(move |db| db::set_status(db, &user, ticket_id, Status::NAMES[new.status as usize])).await.map(Json)
}
