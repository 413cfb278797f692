use axum::{
    body::{Body, Bytes},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
};
use futures_util::{StreamExt, stream};

/// Far more than an agent is given, and a bound on a response that never ends.
const MOST_BYTES: usize = 4 << 20;

/// A response that can be sent more than once.
#[derive(Clone)]
pub(super) struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// A body that broke off, or outgrew the bound, is sent as broken and never as a shorter whole.
    pub is_whole: bool,
}

impl Reply {
    pub fn empty(status: StatusCode) -> Self {
        Self { status, headers: HeaderMap::new(), body: Bytes::new(), is_whole: true }
    }

    pub async fn record(response: Response) -> Self {
        let (head, body) = response.into_parts();
        let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
        let is_whole = loop {
            match chunks.next().await {
                Some(Ok(chunk)) if bytes.len() <= MOST_BYTES => bytes.extend(chunk),
                next => break next.is_none(),
            }
        };
        Self { status: head.status, headers: head.headers, body: bytes.into(), is_whole }
    }
}

impl IntoResponse for Reply {
    fn into_response(self) -> Response {
        let body = match self.is_whole {
            true => Body::from(self.body),
            false => Body::from_stream(stream::iter([Ok(self.body), Err("the recorded response is incomplete")])),
        };
        let mut response = Response::new(body);
        (*response.status_mut(), *response.headers_mut()) = (self.status, self.headers);
        response
    }
}
