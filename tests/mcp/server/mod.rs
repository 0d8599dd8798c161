//! The server, tried from outside its process.

mod consent;
mod declarations;
mod expiry;
mod fairness;
mod forms;
mod http;
mod http_guards;
mod idle;
mod interop;
mod list_changes;
mod oauth;
mod replicas;
mod resources;
mod scopes;
mod stdio;
mod stores;
mod two_users;
