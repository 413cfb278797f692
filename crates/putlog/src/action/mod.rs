//! An application's own HTTP routes, declared as tools.
//!
//! The handler keeps authentication, authorization, validation and its JSON. A declaration exposes nothing by
//! itself: a [page](crate::page) selects the tool, or [`Action::mcp`] and [`Actions::dispatch`] offer it over MCP.
//!
//! ```
//! use axum::{Json, Router, extract::Path};
//! use putlog::action::{Action, Actions};
//!
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Review {
//!     /// From 1, the worst, to 5.
//!     stars: u8,
//! }
//!
//! async fn review(Path(hotel_id): Path<i64>, Json(review): Json<Review>) -> Json<(i64, u8)> {
//!     Json((hotel_id, review.stars))
//! }
//!
//! let tool = Action::new("review_hotel", "Publish the visitor's review.").path::<i64>().json::<Review>();
//! let actions = Actions::new().post("/hotels/{hotel_id}/reviews", review, tool);
//! let app: Router = Router::new().merge(actions.router());
//! ```

mod agent;
mod declaration;
mod dispatch;
mod envelope;
mod parameter;
mod route;
mod set;
mod template;

pub use agent::{Agent, Dispatched};
pub use declaration::Action;
pub(crate) use declaration::{Encoding, Place};
pub use dispatch::Dispatch;
pub(crate) use envelope::{Envelope, Status};
pub use parameter::Parameter;
pub(crate) use route::Route;
pub use set::Actions;
