//! Ready-made tools, one cargo feature for each pack.

#[cfg(feature = "aave")]
pub mod aave;
#[cfg(feature = "calculator")]
pub mod calculator;
#[cfg(feature = "chain")]
pub mod chain;
#[cfg(any(feature = "files", feature = "http"))]
mod charset;
#[cfg(feature = "dates")]
pub mod dates;
#[cfg(feature = "figma")]
pub mod figma;
#[cfg(feature = "files")]
pub mod files;
#[cfg(feature = "http")]
pub mod http;
#[cfg(feature = "n8n")]
pub mod n8n;
#[cfg(feature = "oracle")]
pub mod oracle;
#[cfg(feature = "cli")]
pub mod packs;
#[cfg(feature = "prices")]
pub mod prices;
#[cfg(feature = "sandbox")]
pub mod sandbox;
#[cfg(feature = "text")]
pub mod text;
#[cfg(feature = "vault")]
pub mod vault;
#[cfg(feature = "wallet")]
pub mod wallet;

#[cfg(any(feature = "calculator", feature = "prices", feature = "text"))]
mod decimal;
#[cfg(feature = "__net")]
mod net;
