//! An application whose handlers do nothing, so that the time of a request is that of what surrounds them.

use axum::{
    Json, Router,
    extract::Query,
    response::Html,
    routing::{MethodRouter, get},
};
use putlog::{
    Caller, Putlog, SetupError,
    action::{Action, Actions},
    mcp,
    page::{Page, Pages},
};

const HEADING: &str = "<h1>Notes</h1>";
const DATA_TOOLS: [&str; 3] = ["list_tickets", "show_ticket", "show_user"];

#[derive(serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
struct Note {
    text: String,
}

async fn read(Query(note): Query<Note>) -> Json<Note> {
    Json(note)
}

async fn write(note: Json<Note>) -> Json<Note> {
    note
}

fn page(tools: &'static [&str]) -> MethodRouter {
    get(async move |page: Page| page.tools(tools.iter().copied()).map(|html| Html(format!("{HEADING}{html}"))))
}

/// Under `/plain` are the same handlers, outside Putlog's layer.
pub async fn router(putlog: Putlog) -> Result<Router, SetupError> {
    let actions = Actions::new()
        .get("/notes", read, Action::new("read_note", "Read a note.").query::<Note>().mcp())
        .post("/notes", write, Action::new("write_note", "Write a note.").json::<Note>().mcp());
    let app = Router::new()
        .route("/actions", page(&["read_note", "write_note"]))
        .route("/data", page(&DATA_TOOLS))
        .merge(actions.router());
    let registry = putlog.with(actions.dispatch(app.clone(), async |_, request| Some(request))).build().await?;
    let identify = async |_| Some(Caller::new(9));
    let app = Pages::new().actions(&actions).tools(&registry, DATA_TOOLS).identify(identify).mount(app)?;
    Ok(app
        .route("/plain/notes", get(read).post(write))
        .route("/plain/page", get(Html(HEADING)))
        .nest("/mcp", mcp::router(registry, identify)))
}
