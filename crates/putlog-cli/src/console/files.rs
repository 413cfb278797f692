//! The console's files, which the binary holds.

use axum::{
    extract::Path,
    http::{StatusCode, header::CONTENT_TYPE},
    response::{Html, IntoResponse},
};
use putlog::page::Page;

macro_rules! embed {
    ($($kind:literal: $($name:literal),+;)+) => {
        &[$($(($name, concat!($kind, "; charset=utf-8"), include_str!(concat!("assets/", $name)))),+),+]
    };
}

/// Each file's name, media type and text.
const ASSETS: &[(&str, &str, &str)] = embed! {
    "image/svg+xml": "icon.svg";
    "text/css": "frame.css", "views.css";
    "text/javascript": "dom.js", "form.js", "layout.js", "main.js", "picture.js", "resources.js", "result.js",
        "route.js", "server.js", "setup.js", "tools.js";
};

pub async fn page(page: Page) -> Html<String> {
    Html(include_str!("assets/index.html").replace("<!-- runtime -->", &page.runtime()))
}

pub async fn asset(Path(wanted): Path<String>) -> impl IntoResponse {
    let asset = ASSETS.iter().find(|(name, ..)| *name == wanted);
    asset.map(|&(_, kind, text)| ([(CONTENT_TYPE, kind)], text)).ok_or(StatusCode::NOT_FOUND)
}
