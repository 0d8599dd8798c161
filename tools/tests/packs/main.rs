//! The everyday packs, each called through a registry.

mod support;

mod calculator;
mod dates;
mod figma;
mod files;
mod guard;
mod http;
mod n8n;
mod n8n_live;
mod prices;
mod settings;
mod text;
