//! Roundtable's HTTP API, its dashboard and its plain pages. `docs/api.md` and `docs/security.md` describe them.
//!
//! Start reading at `routes.rs`: one table from which routing, the check of roles and the OpenAPI document come.

mod api;
mod dashboard;
mod guard;
mod intake;
mod metrics;
mod plain;
mod problem;
mod routes;
mod server;
mod state;
mod table;
mod tls;

pub use intake::{Intake, IntakeListener};
pub use routes::login_path;
pub use server::{Listener, Server, StartError};
pub use table::openapi;
