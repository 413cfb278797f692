use axum::http::{header, request::Parts};

/// Whether a browser sent the request for a page of another origin. Other clients send neither header, and hold
/// nobody's cookies but their own.
pub(super) fn is_foreign(request: &Parts, trusted: &[String]) -> bool {
    let text = |name| request.headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let origin = text(header::ORIGIN.as_str());
    if trusted.iter().any(|trusted| Some(trusted.as_str()) == origin) {
        return false;
    }
    if let Some(site) = text("sec-fetch-site") {
        return !matches!(site, "same-origin" | "none");
    }
    let host = text(header::HOST.as_str()).or(request.uri.authority().map(|authority| authority.as_str()));
    origin.is_some_and(|origin| {
        !origin.split_once("://").zip(host).is_some_and(|((_, origin), host)| origin.eq_ignore_ascii_case(host))
    })
}
