//! The statements that both databases run.

use std::collections::HashMap;
use std::fmt::Write;

use serde_json::json;

use super::driver::{Bound, Driver, explain};
use super::{Dialect, Link, digest, transaction};
use crate::error::ToolError;
use crate::store::{Change, Entry, Filter, Key, Owner, failure, now};

/// Brings the stored format up to date, and refuses one from a newer release.
pub(super) async fn migrate<D: Dialect>(link: &mut Link<D>) -> Result<(), ToolError> {
    let newest = D::MIGRATIONS.len() as u64;
    // Nearly always there is nothing to do, and finding that out takes no write lock.
    if version::<D>(link)
        .await
        .is_ok_and(|version| version == newest)
    {
        return Ok(());
    }
    let mut transaction = transaction::begin::<D>(link, D::BEGIN).await?;
    if let Some(sql) = D::LOCK_FORMAT {
        D::Database::fetch(&mut transaction, sql, Vec::new()).await?;
    }
    let create = "CREATE TABLE IF NOT EXISTS tool_runtime_format (version BIGINT PRIMARY KEY)";
    D::Database::fetch(&mut transaction, create, Vec::new()).await?;
    let found = version::<D>(&mut transaction).await?;
    if found > newest {
        return Err(failure(format!(
            "the store has format {found}, and this program knows formats up to {newest}; use a newer release"
        )));
    }
    for (version, statements) in (1..).zip(D::MIGRATIONS).skip(found as usize) {
        for statement in *statements {
            D::Database::fetch(&mut transaction, statement, Vec::new()).await?;
        }
        let record = "INSERT INTO tool_runtime_format (version) VALUES ($1)";
        D::Database::fetch(&mut transaction, record, vec![integer(version)]).await?;
    }
    transaction.commit().await.map_err(explain)
}

async fn version<D: Dialect>(link: &mut Link<D>) -> Result<u64, ToolError> {
    let sql = "SELECT version FROM tool_runtime_format ORDER BY version DESC LIMIT 1";
    let rows = D::Database::fetch(link, sql, Vec::new()).await?;
    rows.first().map_or(Ok(0), |row| D::Database::count(row, 0))
}

/// What stands for a key in the database's locks.
pub(super) fn key_number(key: &Key) -> u64 {
    digest(&parts(key))
}

pub(super) async fn get<D: Dialect>(
    link: &mut Link<D>,
    key: &Key,
) -> Result<Option<Vec<u8>>, ToolError> {
    let sql = "SELECT value FROM tool_runtime_records \
        WHERE app_id = $1 AND user_id = $2 AND session_id = $3 AND kind = $4 AND name = $5 \
        AND (expires IS NULL OR expires > $6)";
    let rows = D::Database::fetch(link, sql, bind(key, [integer(now())])).await?;
    rows.first()
        .map(|row| D::Database::bytes(row, 0))
        .transpose()
}

pub(super) async fn apply<D: Dialect>(link: &mut Link<D>, change: Change) -> Result<(), ToolError> {
    match change {
        Change::Remove(key) => {
            let sql = "DELETE FROM tool_runtime_records \
                WHERE app_id = $1 AND user_id = $2 AND session_id = $3 AND kind = $4 AND name = $5";
            D::Database::fetch(link, sql, bind(&key, [])).await?;
        }
        Change::Put {
            key,
            value,
            expires,
            terms,
        } => {
            let sql = "INSERT INTO tool_runtime_records (app_id, user_id, session_id, kind, name, expires, value) \
                VALUES ($1, $2, $3, $4, $5, $6, $7) \
                ON CONFLICT (app_id, user_id, session_id, kind, name) \
                DO UPDATE SET expires = excluded.expires, value = excluded.value RETURNING number";
            let values = bind(
                &key,
                [
                    expires.map_or(Bound::Integer(None), integer),
                    Bound::Bytes(value),
                ],
            );
            let rows = D::Database::fetch(link, sql, values).await?;
            if let Some(row) = rows.first().filter(|_| !terms.is_empty()) {
                let words = index_words(&key.owner, &terms).join(" ");
                let values = vec![integer(D::Database::count(row, 0)?), Bound::Text(&words)];
                D::Database::fetch(link, D::INDEX_TERMS, values).await?;
            }
        }
    }
    Ok(())
}

pub(super) async fn list<D: Dialect>(
    link: &mut Link<D>,
    filter: &Filter,
) -> Result<Vec<Entry>, ToolError> {
    let end = after_prefix(&filter.prefix);
    let (selected, values) = condition(filter, end.as_deref());
    let sql = format!(
        "SELECT app_id, user_id, session_id, kind, name, CAST(length(value) AS BIGINT) FROM tool_runtime_records \
        WHERE {selected} ORDER BY app_id, user_id, session_id, kind, name"
    );
    let entry = |row| {
        let text = |column| D::Database::text(row, column);
        let owner = Owner {
            app: text(0)?,
            user: text(1)?,
            session: text(2)?,
        };
        Ok(Entry {
            key: Key {
                owner,
                kind: text(3)?.parse()?,
                name: text(4)?,
            },
            bytes: D::Database::count(row, 5)?,
        })
    };
    let rows = D::Database::fetch(link, &sql, values).await?;
    rows.iter().map(entry).collect()
}

pub(super) async fn delete<D: Dialect>(
    link: &mut Link<D>,
    filter: &Filter,
) -> Result<u64, ToolError> {
    let end = after_prefix(&filter.prefix);
    let (selected, values) = condition(filter, end.as_deref());
    let sql = format!("DELETE FROM tool_runtime_records WHERE {selected} RETURNING number");
    Ok(D::Database::fetch(link, &sql, values).await?.len() as u64)
}

pub(super) async fn clear_expired<D: Dialect>(link: &mut Link<D>) -> Result<u64, ToolError> {
    Ok(
        D::Database::fetch(link, D::CLEAR_EXPIRED, vec![integer(now())])
            .await?
            .len() as u64,
    )
}

pub(super) async fn matches<D: Dialect>(
    link: &mut Link<D>,
    owner: &Owner,
    terms: &[String],
) -> Result<Vec<Vec<u64>>, ToolError> {
    let words = json!(index_words(owner, terms)).to_string();
    let rows = D::match_terms(link, &words).await?;
    let numbers = |row| {
        let listed = D::Database::text(row, 0)?;
        let parsed: Result<_, _> = listed
            .split_terminator(',')
            .map(str::parse::<u64>)
            .collect();
        parsed.map_err(|error| failure("the store's search index is damaged").with_source(error))
    };
    rows.iter().map(numbers).collect()
}

pub(super) async fn get_by_ids<D: Dialect>(
    link: &mut Link<D>,
    owner: &Owner,
    numbers: &[u64],
) -> Result<Vec<Vec<u8>>, ToolError> {
    // The owner is compared here and not in SQL, where it would tempt the planner into reading
    // all of the owner's records.
    let sql = format!(
        "SELECT number, app_id, user_id, value FROM tool_runtime_records WHERE {} AND kind = 'memory'",
        D::IS_LISTED
    );
    let (listed, mut values) = (json!(numbers).to_string(), HashMap::new());
    for row in D::Database::fetch(link, &sql, vec![Bound::Text(&listed)]).await? {
        if D::Database::text(&row, 1)? == owner.app && D::Database::text(&row, 2)? == owner.user {
            values.insert(D::Database::count(&row, 0)?, D::Database::bytes(&row, 3)?);
        }
    }
    Ok(numbers
        .iter()
        .filter_map(|number| values.remove(number))
        .collect())
}

/// Hashing a term with its owner gives each owner lists of their own in the index, so nobody's
/// search slows down with other people's memories. It also leaves nothing that could be syntax.
fn index_words(owner: &Owner, terms: &[String]) -> Vec<String> {
    terms
        .iter()
        .map(|term| format!("{:016x}", digest(&[&owner.app, &owner.user, term])))
        .collect()
}

fn condition<'a>(filter: &'a Filter, end: Option<&'a str>) -> (String, Vec<Bound<'a>>) {
    let tests = [
        ("app_id =", filter.app.as_deref()),
        ("user_id =", filter.user.as_deref()),
        ("session_id =", filter.session.as_deref()),
        ("kind =", filter.kind.map(|kind| kind.as_str())),
        ("name >=", Some(&filter.prefix)),
        ("name <", end),
    ];
    let mut sql = "(expires IS NULL OR expires > $1)".to_owned();
    let mut values = vec![integer(now())];
    for (test, value) in tests {
        if let Some(value) = value {
            values.push(Bound::Text(value));
            let _ = write!(sql, " AND {test} ${}", values.len());
        }
    }
    (sql, values)
}

/// The least text that sorts after everything starting with `prefix`.
fn after_prefix(prefix: &str) -> Option<String> {
    let mut end = prefix.trim_end_matches(char::MAX).to_owned();
    let last = end.pop()?;
    end.extend((last..=char::MAX).nth(1));
    Some(end)
}

pub(super) fn parts(key: &Key) -> [&str; 5] {
    [
        &key.owner.app,
        &key.owner.user,
        &key.owner.session,
        key.kind.as_str(),
        &key.name,
    ]
}

fn bind<'a, const N: usize>(key: &'a Key, more: [Bound<'a>; N]) -> Vec<Bound<'a>> {
    parts(key)
        .into_iter()
        .map(Bound::Text)
        .chain(more)
        .collect()
}

pub(super) fn integer(number: u64) -> Bound<'static> {
    Bound::Integer(Some(i64::try_from(number).unwrap_or(i64::MAX)))
}
