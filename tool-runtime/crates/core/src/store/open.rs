//! From a URL to a store.

use super::{Store, failure};
use crate::error::ToolError;

impl Store {
    /// The store at `url`: `memory`, `sqlite:PATH` or `postgres://USER:PASSWORD@HOST/DATABASE`.
    ///
    /// Nothing is opened, created or migrated until the store is first used.
    pub fn open(url: &str) -> Result<Self, ToolError> {
        let (scheme, rest) = url.split_once(':').unwrap_or((url, ""));
        match (
            scheme.to_ascii_lowercase().as_str(),
            rest.strip_prefix("//").unwrap_or(rest),
        ) {
            ("memory", "") | ("sqlite", ":memory:") => Ok(Self::memory()),
            ("sqlite", "") => Err(failure(
                "a SQLite store needs a path, as in `sqlite:tools.db`",
            )),
            ("sqlite", path) if path.contains('?') => {
                Err(failure("a SQLite store takes a path and no `?` options"))
            }
            #[cfg(feature = "sqlite")]
            ("sqlite", path) => Ok(Self::sqlite(path)),
            #[cfg(not(feature = "sqlite"))]
            ("sqlite", _) => Err(failure(
                "this program was built without tool-runtime's `sqlite` feature",
            )),
            #[cfg(feature = "postgres")]
            ("postgres" | "postgresql", _) => {
                hide_postgres_files(url);
                Ok(Self::new(super::sql::postgres::store(url)?))
            }
            #[cfg(not(feature = "postgres"))]
            ("postgres" | "postgresql", _) => Err(failure(
                "this program was built without tool-runtime's `postgres` feature",
            )),
            // The URL is not repeated, since it may hold a password.
            _ => Err(failure(
                "a store's URL is `memory`, `sqlite:PATH` or `postgres://…`",
            )),
        }
    }

    /// The store in the SQLite file at `path`, which is created with its folder on first use.
    #[cfg(feature = "sqlite")]
    pub fn sqlite(path: impl Into<std::path::PathBuf>) -> Self {
        Self::new(super::sql::sqlite::store(path.into()))
    }

    /// The store that the command line uses unless told otherwise: `tool-runtime/store.db` in the
    /// user's data directory.
    #[cfg(feature = "sqlite")]
    pub fn in_data_directory() -> Result<Self, ToolError> {
        let folder = dirs::data_local_dir()
            .ok_or_else(|| failure("this user has no data directory; give a store's URL"))?;
        Ok(Self::sqlite(folder.join("tool-runtime").join("store.db")))
    }
}

/// The driver reads a password file, a client key and certificates by itself.
#[cfg(feature = "postgres")]
fn hide_postgres_files(url: &str) {
    use crate::secrets::hide_file;
    ["PGPASSFILE", "PGSSLCERT", "PGSSLKEY", "PGSSLROOTCERT"]
        .iter()
        .filter_map(std::env::var_os)
        .for_each(hide_file);
    for (name, path) in url
        .split(['?', '&'])
        .filter_map(|pair| pair.split_once('='))
    {
        if matches!(
            &*name.replace('-', ""),
            "sslca" | "sslcert" | "sslkey" | "sslrootcert"
        ) {
            hide_file(&*percent_encoding::percent_decode_str(path).decode_utf8_lossy());
        }
    }
}
