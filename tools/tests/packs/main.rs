//! The everyday packs, each called through a registry.

mod support;

mod calculator;
mod dates;
mod figma;
mod files;
mod guard;
mod host_consent;
mod http;
mod n8n;
mod n8n_live;
mod prices;
mod program;
mod settings;
mod text;
