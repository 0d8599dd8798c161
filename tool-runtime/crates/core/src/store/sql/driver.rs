//! The little of sqlx that the store uses, with its generic bounds stated once.

use sqlx::{
    AssertSqlSafe, ColumnIndex, Database, Decode, Encode, Executor, IntoArguments, Row, Type,
};

use crate::error::ToolError;
use crate::store::{Reply, failure};

/// A value bound to a statement. Nothing that a user wrote is ever part of the statement's text.
pub(in crate::store) enum Bound<'a> {
    Text(&'a str),
    Integer(Option<i64>),
    Bytes(Vec<u8>),
}

pub(in crate::store) trait Driver: Database {
    fn fetch<'a>(
        link: &'a mut Self::Connection,
        sql: &'a str,
        values: Vec<Bound<'a>>,
    ) -> Reply<'a, Vec<Self::Row>>;
    fn text(row: &Self::Row, column: usize) -> Result<String, ToolError>;
    fn count(row: &Self::Row, column: usize) -> Result<u64, ToolError>;
    fn bytes(row: &Self::Row, column: usize) -> Result<Vec<u8>, ToolError>;
}

impl<D: Database> Driver for D
where
    for<'c> &'c mut D::Connection: Executor<'c, Database = D>,
    D::Arguments: IntoArguments<D>,
    usize: ColumnIndex<D::Row>,
    String: Type<D> + for<'v> Encode<'v, D> + for<'v> Decode<'v, D>,
    Vec<u8>: Type<D> + for<'v> Encode<'v, D> + for<'v> Decode<'v, D>,
    i64: Type<D> + for<'v> Decode<'v, D>,
    Option<i64>: for<'v> Encode<'v, D>,
{
    fn fetch<'a>(
        link: &'a mut D::Connection,
        sql: &'a str,
        values: Vec<Bound<'a>>,
    ) -> Reply<'a, Vec<D::Row>> {
        let query =
            values.into_iter().fold(
                sqlx::query(AssertSqlSafe(sql)),
                |query, value| match value {
                    Bound::Text(text) => query.bind(text.to_owned()),
                    Bound::Integer(integer) => query.bind(integer),
                    Bound::Bytes(bytes) => query.bind(bytes),
                },
            );
        let rows = link.fetch_all(query);
        Box::pin(async move { rows.await.map_err(explain) })
    }

    fn text(row: &D::Row, column: usize) -> Result<String, ToolError> {
        row.try_get(column).map_err(explain)
    }

    fn count(row: &D::Row, column: usize) -> Result<u64, ToolError> {
        row.try_get(column).map(i64::cast_unsigned).map_err(explain)
    }

    fn bytes(row: &D::Row, column: usize) -> Result<Vec<u8>, ToolError> {
        row.try_get(column).map_err(explain)
    }
}

/// Names the cause. None of these texts holds the URL, a password or a stored value.
pub(super) fn explain(error: sqlx::Error) -> ToolError {
    let message = match &error {
        sqlx::Error::PoolTimedOut => "the store's database cannot be reached".to_owned(),
        sqlx::Error::Io(cause) => format!("the connection to the store's database failed: {cause}"),
        sqlx::Error::Tls(cause) => format!("TLS with the store's database failed: {cause}"),
        sqlx::Error::Database(cause) => {
            format!("the store's database reports: {}", cause.message())
        }
        _ => "the store's database gave an answer that could not be read".to_owned(),
    };
    failure(message).with_source(error)
}
