//! `store`: looking at stored data, and deleting it.

use clap::{Args, Subcommand};
use serde::Serialize;

use super::Options;
use super::console::{CommandError, Console, printable};
use crate::Store;
use crate::store::{Entry, Filter, Kind};
use crate::text::excerpt;

const VALUE_CHARS: usize = 100;

#[derive(Debug, Subcommand)]
pub enum Manage {
    /// List the app's records, or those of `--user` and `--session`
    List {
        #[command(flatten)]
        selection: Selection,
        /// Show the values too, where they are text
        #[arg(long)]
        values: bool,
        /// Print a JSON array
        #[arg(long)]
        json: bool,
    },
    /// Delete the records that `store list` shows for the same options
    Delete {
        #[command(flatten)]
        selection: Selection,
        /// Needed when no other option narrows the records
        #[arg(long)]
        all: bool,
    },
    /// Free the space of expired records
    ClearExpired,
}

#[derive(Args, Debug)]
pub struct Selection {
    /// Only this kind: state, artifact, memory, journal, call, audit or ticket
    #[arg(long)]
    kind: Option<Kind>,
    /// Only names that start with this
    #[arg(long, value_name = "TEXT")]
    prefix: Option<String>,
    /// The records that belong to no app, in place of the app's
    #[arg(long)]
    shared: bool,
}

#[derive(Serialize)]
struct Row {
    #[serde(flatten)]
    entry: Entry,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<String>,
}

impl Manage {
    pub(super) async fn run(
        self,
        store: &Store,
        options: &Options,
        console: &Console,
    ) -> Result<(), CommandError> {
        if !store.is_durable() {
            return Err(CommandError::Usage(
                "the store is in memory, so it holds nothing; name one with `--store URL`".into(),
            ));
        }
        match self {
            Self::List {
                selection,
                values,
                json,
            } => {
                let mut rows = Vec::new();
                for entry in store.list(&selection.filter(options)).await? {
                    let bytes = if values {
                        store.get(&entry.key).await?
                    } else {
                        None
                    };
                    rows.push(Row {
                        entry,
                        value: bytes.and_then(|bytes| String::from_utf8(bytes).ok()),
                    });
                }
                if json {
                    console.json(&rows)
                } else {
                    print_table(&rows, values, console)
                }
            }
            Self::Delete { selection, all } => {
                let filter = selection.filter(options);
                if !all
                    && filter.user.is_none()
                    && filter.kind.is_none()
                    && filter.prefix.is_empty()
                {
                    let message = "say what to delete with `--user`, `--session`, `--kind` or `--prefix`, or give `--all`";
                    return Err(CommandError::Usage(message.into()));
                }
                console.line(format_args!(
                    "Records deleted: {}",
                    store.delete(&filter).await?
                ))
            }
            Self::ClearExpired => console.line(format_args!(
                "Records cleared: {}",
                store.clear_expired().await?
            )),
        }
    }
}

impl Selection {
    fn filter(self, options: &Options) -> Filter {
        let caller = options.caller();
        // As in a call, a session is the default user's unless another is named.
        let names_user = options.user.is_some() || options.session.is_some();
        Filter {
            app: Some(if self.shared { "" } else { caller.app_id() }.to_owned()),
            user: names_user.then(|| caller.user_id().to_owned()),
            session: options.session.clone(),
            kind: self.kind,
            prefix: self.prefix.unwrap_or_default(),
        }
    }
}

fn print_table(rows: &[Row], with_values: bool, console: &Console) -> Result<(), CommandError> {
    let cell = |text: &str| {
        if text.is_empty() {
            "-".to_owned()
        } else {
            printable(text).replace('\n', " ")
        }
    };
    let mut lines = vec![
        [
            "USER",
            "SESSION",
            "KIND",
            "NAME",
            if with_values { "VALUE" } else { "BYTES" },
        ]
        .map(String::from),
    ];
    lines.extend(rows.iter().map(|Row { entry, value }| {
        let last = match value {
            Some(value) => excerpt(value, VALUE_CHARS),
            None if with_values => format!("({} bytes)", entry.bytes),
            None => entry.bytes.to_string(),
        };
        let key = &entry.key;
        [
            &key.owner.user,
            &key.owner.session,
            key.kind.as_str(),
            &key.name,
            &last,
        ]
        .map(cell)
    }));
    let width = |column: usize| {
        lines
            .iter()
            .map(|line| line[column].chars().count())
            .max()
            .unwrap_or(0)
    };
    let [users, sessions, kinds, names] = [0, 1, 2, 3].map(width);
    console.write(|out| {
        lines
            .iter()
            .try_for_each(|[user, session, kind, name, last]| {
                writeln!(
                    out,
                    "{user:users$}  {session:sessions$}  {kind:kinds$}  {name:names$}  {last}"
                )
            })
    })
}
