use axum::{
    Json,
    body::{Body, Bytes, to_bytes},
    http::StatusCode,
    response::{IntoResponse, Response},
};

use crate::tool::{Code, Error, Limits};

/// A request that is turned away before anything runs.
pub(super) type Refusal = (StatusCode, Error);

pub(super) fn cross_site() -> Refusal {
    (StatusCode::FORBIDDEN, Error::new(Code::Forbidden, "Requests from another site's pages are refused."))
}

pub(super) async fn read_body(body: Body) -> Result<Bytes, Refusal> {
    to_bytes(body, Limits::REQUEST_BYTES).await.map_err(|_| {
        let message = format!("The request must arrive whole, in at most {} bytes.", Limits::REQUEST_BYTES);
        (StatusCode::PAYLOAD_TOO_LARGE, Error::invalid(message))
    })
}

pub(super) fn refuse((status, error): Refusal) -> Response {
    (status, Json(error.to_json())).into_response()
}
