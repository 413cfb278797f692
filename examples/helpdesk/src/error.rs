use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};

pub type Result<T> = std::result::Result<T, Error>;

/// A refusal or a fault, in words that a person or an agent may read.
pub struct Error(pub StatusCode, pub &'static str);

impl Error {
    /// Another account's ticket gets this answer too, so that nobody learns which ids exist.
    pub const NO_TICKET: Self = Self(StatusCode::NOT_FOUND, "There is no such ticket.");
}

impl<E: std::error::Error> From<E> for Error {
    fn from(cause: E) -> Self {
        tracing::error!(%cause);
        Self(StatusCode::INTERNAL_SERVER_ERROR, "Something went wrong.")
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        (self.0, Json(serde_json::json!({ "error": self.1 }))).into_response()
    }
}
