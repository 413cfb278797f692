//! The pages that people use. Each selects the tools that an agent gets while it is open.

use axum::{
    Extension, Form, Json,
    extract::{FromRequestParts, Path, Query, State},
    http::{HeaderMap, header, request::Parts},
    response::{IntoResponse, Redirect, Response},
};
use maud::Markup;
use putlog::page::{Page, Submit};
use serde::Deserialize;

use crate::{
    api::{self, NewComment, NewStatus},
    db::{self, Db},
    error::Result,
    session::{Session, User},
    views,
};

const TOOLS: [&str; 4] = ["list_tickets", "show_ticket", "search_tickets", "add_comment"];

/// Someone who is signed in. Everyone else is sent to the welcome page.
#[derive(Clone)]
pub struct Visitor {
    pub user: User,
    pub csrf_token: String,
}

impl<S: Sync> FromRequestParts<S> for Visitor {
    type Rejection = Redirect;

    async fn from_request_parts(request: &mut Parts, _: &S) -> std::result::Result<Self, Redirect> {
        match request.extensions.get::<Session>().cloned() {
            Some(Session { user: Some(user), csrf_token, .. }) => Ok(Self { user, csrf_token }),
            _ => Err(Redirect::to("/")),
        }
    }
}

#[derive(Deserialize)]
pub struct SignIn {
    user_id: i64,
}

#[derive(Deserialize)]
pub struct Filter {
    #[serde(default)]
    query: String,
}

pub async fn welcome(State(db): State<Db>, session: Option<Extension<Session>>) -> Result<Response> {
    let session = match session {
        Some(Extension(session)) => session,
        None => Session::start(&db, None, None).await?,
    };
    Ok((session.cookie(), views::welcome(&db.run(User::all).await?, &session.csrf_token)).into_response())
}

/// Anyone may be any sample user. A real application checks a password here.
pub async fn sign_in(State(db): State<Db>, Extension(old): Extension<Session>, form: Form<SignIn>) -> Result<Response> {
    let session = Session::start(&db, Some(old), Some(form.user_id)).await?;
    Ok((session.cookie(), Redirect::to("/tickets")).into_response())
}

pub async fn sign_out(State(db): State<Db>, Extension(old): Extension<Session>) -> Result<Response> {
    Ok((Session::start(&db, Some(old), None).await?.cookie(), Redirect::to("/")).into_response())
}

pub async fn inbox(
    State(db): State<Db>,
    visitor: Visitor,
    page: Page,
    headers: HeaderMap,
    Query(Filter { query }): Query<Filter>,
) -> Result<Markup> {
    let (user, phrase) = (visitor.user.clone(), query.clone());
    let (tickets, comments) =
        db.run(move |db| Ok((db::search(db, &user, &phrase, 15)?, db::comments(db, &user, None, 4)?))).await?;
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    let content = views::inbox(&query, &tickets, &comments, views::agents(&visitor.user, host, &TOOLS));
    Ok(views::layout("Tickets", &visitor, &page.tools(TOOLS)?, content))
}

pub async fn ticket(State(db): State<Db>, visitor: Visitor, page: Page, Path(id): Path<i64>) -> Result<Markup> {
    let user = visitor.user.clone();
    let (ticket, comments) =
        db.run(move |db| Ok((db::ticket(db, &user, id)?, db::comments(db, &user, Some(id), u32::MAX)?))).await?;
    let content = views::ticket(&ticket, &comments, &visitor.csrf_token, &page.form("set_status", Submit::ByAgent)?);
    Ok(views::layout(&ticket.subject, &visitor, &page.tools(TOOLS)?, content))
}

pub async fn comment(db: State<Db>, user: User, Path(id): Path<i64>, Form(new): Form<NewComment>) -> Result<Redirect> {
    api::add_comment(db, user, None, Path(id), Json(new)).await.map(|_| back_to(id))
}

pub async fn set_status(
    db: State<Db>,
    user: User,
    Path(id): Path<i64>,
    Form(new): Form<NewStatus>,
) -> Result<Redirect> {
    api::set_status(db, user, Path(id), Json(new)).await.map(|_| back_to(id))
}

fn back_to(ticket_id: i64) -> Redirect {
    Redirect::to(&format!("/tickets/{ticket_id}"))
}
