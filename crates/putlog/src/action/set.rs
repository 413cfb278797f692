use std::{any::type_name, collections::HashSet, future::Future};

use axum::{
    Router,
    extract::Request,
    handler::Handler,
    http::Method,
    routing::{self, MethodRouter},
};

use super::{Action, Dispatch, Route};
use crate::tool::{Caller, Mistake, SetupError};

/// Routes that are also tools. `S` is the state of their handlers, as for axum's `Router`.
///
/// Mistakes in the declarations are reported by [`Pages::mount`](crate::page::Pages::mount) and
/// [`Putlog::build`](crate::Putlog::build).
#[derive(Clone)]
pub struct Actions<S = ()> {
    entries: Vec<Entry<S>>,
    timeout_ms: Option<u32>,
    result_bytes: Option<u32>,
}

#[derive(Clone)]
struct Entry<S> {
    method: Method,
    path: String,
    action: Action,
    /// The handler, and the names of its arguments' types.
    handler: Option<(MethodRouter<S>, &'static str)>,
}

impl<S> Default for Actions<S> {
    fn default() -> Self {
        Self { entries: Vec::new(), timeout_ms: None, result_bytes: None }
    }
}

macro_rules! method {
    ($name:ident, $method:ident) => {
        #[doc = concat!("Routes ", stringify!($method), " requests for `path` to `handler`, as a tool.")]
        pub fn $name<H: Handler<T, S>, T: 'static>(mut self, path: &str, handler: H, action: Action) -> Self {
            let handler = Some((routing::$name(handler), type_name::<T>()));
            self.entries.push(Entry { method: Method::$method, path: path.to_owned(), action, handler });
            self
        }
    };
}

impl<S: Clone + Send + Sync + 'static> Actions<S> {
    /// No routes.
    pub fn new() -> Self {
        Self::default()
    }

    method!(get, GET);
    method!(post, POST);
    method!(put, PUT);
    method!(patch, PATCH);
    method!(delete, DELETE);

    /// Declares a route that is registered elsewhere.
    pub fn declare(mut self, method: Method, path: &str, action: Action) -> Self {
        self.entries.push(Entry { method, path: path.to_owned(), action, handler: None });
        self
    }

    /// Adds other actions under a prefix, such as `/api` or `/projects/{project_id}`. With `/` they keep their paths.
    pub fn nest(mut self, prefix: &str, other: Self) -> Self {
        let prefix = prefix.trim_end_matches('/');
        self.entries.extend(other.settled().map(|entry| {
            let is_root = entry.path == "/" && !prefix.is_empty();
            Entry { path: format!("{prefix}{}", if is_root { "" } else { &entry.path }), ..entry }
        }));
        self
    }

    /// Sets the time that a call may take, with its response's body. The default is 30,000.
    pub fn timeout_ms(mut self, timeout_ms: u32) -> Self {
        self.timeout_ms = Some(timeout_ms);
        self
    }

    /// Sets the size of the largest response that an agent is given. The default is 60,000.
    pub fn result_bytes(mut self, result_bytes: u32) -> Self {
        self.result_bytes = Some(result_bytes);
        self
    }

    /// The routes that were given with their handlers, to be merged into the application's router.
    ///
    /// # Panics
    ///
    /// As axum does, when two routes overlap.
    pub fn router(&self) -> Router<S> {
        // A route with a mistake is left out, so that the mistake is reported in its own words before axum panics.
        let sound = self.entries.iter().filter(|entry| entry.check().is_ok());
        let handled = sound.filter_map(|entry| Some((&entry.path, entry.handler.clone()?.0)));
        handled.fold(Router::new(), |router, (path, handler)| router.route(path, handler))
    }

    /// The actions that are opted in with [`Action::mcp`], for [`Putlog::with`](crate::Putlog::with).
    ///
    /// A call becomes a fresh request to `app`, with no header of the MCP request. `sign_in` adds whatever the
    /// application's own authentication expects for the caller, or refuses with `None`.
    ///
    /// ```
    /// use axum::{Extension, Json, extract::Request};
    /// use putlog::{Call, Caller, Putlog, action::{Action, Actions}};
    ///
    /// #[derive(Clone)]
    /// struct User(i64);
    ///
    /// async fn check_in(Extension(user): Extension<User>) -> Json<i64> {
    ///     Json(user.0)
    /// }
    ///
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let actions = Actions::new().post("/check-in", check_in, Action::new("check_in", "Check in.").mcp());
    /// let tools = actions.dispatch(actions.router(), |caller: Caller, mut request: Request| async move {
    ///     request.extensions_mut().insert(User(caller.id()?.as_i64()?));
    ///     Some(request)
    /// });
    /// let registry = Putlog::new().with(tools).build().await?;
    ///
    /// let output = registry.call(Call::new("check_in", Caller::new(7))).await?;
    /// assert_eq!(output.text, r#"{"status":"completed","httpStatus":200,"data":7,"error":null}"#);
    /// # Ok(()) }
    /// ```
    pub fn dispatch<F>(&self, app: Router, sign_in: impl Fn(Caller, Request) -> F + Send + Sync + 'static) -> Dispatch
    where
        F: Future<Output = Option<Request>> + Send + 'static,
    {
        Dispatch::new(self.routes(), app, sign_in)
    }

    pub(crate) fn routes(&self) -> Result<Vec<Route>, SetupError> {
        let (mut routes, mut mistakes, mut names) = (Vec::new(), Vec::new(), HashSet::new());
        for entry in self.settled() {
            let name = &entry.action.signature.name;
            if !names.insert(name.clone()) {
                mistakes.push(Mistake::new(format!("two tools are named `{name}`")).hint("Rename one."));
            }
            match entry.check() {
                Ok(route) => routes.push(route),
                Err(more) => mistakes.extend(more),
            }
        }
        SetupError::unless_empty(mistakes).map(|()| routes)
    }

    /// The entries, with this set's limits where they have none of their own.
    fn settled(&self) -> impl Iterator<Item = Entry<S>> {
        self.entries.iter().cloned().map(|mut entry| {
            entry.action.signature.timeout_ms = entry.action.signature.timeout_ms.or(self.timeout_ms);
            entry.action.result_bytes = entry.action.result_bytes.or(self.result_bytes);
            entry
        })
    }
}

impl<S> Entry<S> {
    fn check(&self) -> Result<Route, Vec<Mistake>> {
        Route::new(&self.method, &self.path, &self.action, self.handler.as_ref().map(|(_, extractors)| *extractors))
    }
}
