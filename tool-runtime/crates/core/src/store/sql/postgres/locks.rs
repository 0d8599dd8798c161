//! Named locks, all held by one session so that a lock costs no connection.
//!
//! The session never blocks: it asks again for those that are taken. A name has three advisory locks:
//!
//! - Its number is the lock itself.
//! - Its gate, `number # 1`, belongs to the process that is next, so a busy one cannot starve the rest.
//! - Its fence, `number # 2`, is shared by the holder's open transactions. Nobody gets the lock
//!   while there is one, so a write that has passed its check lands before the next holder starts.

use std::collections::HashSet;
use std::sync::Mutex;

use sqlx::postgres::PgRow;
use sqlx::{Executor, PgConnection, PgPool, Postgres};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::oneshot;

use super::select;
use crate::error::ToolError;
use crate::store::failure;
use crate::store::sql::driver::{Driver, explain};
use crate::store::sql::fence::Kept;
use crate::store::sql::{pauses, within_timeout};
use crate::sync::locked;

/// Keepalives end the session when its machine vanishes. A process id can come round again, so the
/// session is also known by a lock on a random number.
const START_SESSION: &str = "SELECT pg_backend_pid()::bigint, token, pg_advisory_lock(token),
        set_config('tcp_keepalives_idle', '10', false),
        set_config('tcp_keepalives_interval', '2', false),
        set_config('tcp_keepalives_count', '5', false),
        CASE WHEN current_setting('idle_session_timeout', true) IS NOT NULL
            THEN set_config('idle_session_timeout', '0', false) END
    FROM (SELECT (random() * 2 ^ 62)::bigint AS token) AS drawn";
const TAKE_GATES: &str = "SELECT listed::bigint FROM json_array_elements_text($1::json) AS listed
    WHERE pg_try_advisory_lock(listed::bigint # 1)";
const TAKE_LOCKS: &str = "SELECT listed::bigint FROM json_array_elements_text($1::json) AS listed
    WHERE CASE WHEN NOT pg_try_advisory_lock(listed::bigint) THEN false
        WHEN pg_try_advisory_xact_lock(listed::bigint # 2) THEN pg_advisory_unlock(listed::bigint # 1)
        ELSE NOT pg_advisory_unlock(listed::bigint) END";
const RELEASE: &str = "SELECT listed::bigint FROM json_array_elements_text($1::json) AS listed
    WHERE pg_advisory_unlock(listed::bigint)";
const SHARE_FENCES: &str = "SELECT pg_advisory_xact_lock_shared(listed::bigint # 2)
    FROM json_array_elements_text($1::json) AS listed";
const HOLDERS: &str = "SELECT pid::bigint, (classid::bigint << 32) | objid::bigint FROM pg_locks
    WHERE locktype = 'advisory' AND objsubid = 1 AND granted
    AND (classid::bigint << 32) | objid::bigint = ANY (ARRAY(SELECT json_array_elements_text($1::json)::bigint))";

fn gate(number: u64) -> u64 {
    number ^ 1
}

/// Reaches the task that owns the session.
#[derive(Default)]
pub(super) struct Locks(Mutex<Option<UnboundedSender<Request>>>);

enum Request {
    Take(Waiter),
    Release(Grant),
}

struct Waiter {
    number: u64,
    kept: Kept,
    reply: oneshot::Sender<Result<AdvisoryLock, ToolError>>,
    requests: UnboundedSender<Request>,
}

struct Grant {
    number: u64,
    session: SessionId,
    kept: Kept,
}

#[derive(Clone, Copy, PartialEq)]
struct SessionId {
    process: u64,
    token: u64,
}

pub(in crate::store) struct AdvisoryLock {
    grant: Option<Grant>,
    requests: UnboundedSender<Request>,
}

impl Drop for AdvisoryLock {
    fn drop(&mut self) {
        if let Some(grant) = self.grant.take() {
            // If the task has gone, so has its session.
            let _ = self.requests.send(Request::Release(grant));
        }
    }
}

impl Locks {
    pub(super) async fn take(
        &self,
        number: u64,
        kept: Kept,
        pool: impl FnOnce() -> PgPool,
    ) -> Result<AdvisoryLock, ToolError> {
        let requests = {
            let mut running = locked(&self.0);
            // The task ends with its runtime, which a store may outlive.
            running.take_if(|requests| requests.is_closed());
            let start = || {
                let (requests, inbox) = unbounded_channel();
                tokio::spawn(serve(pool(), inbox));
                requests
            };
            running.get_or_insert_with(start).clone()
        };
        let (reply, answer) = oneshot::channel();
        let _ = requests.send(Request::Take(Waiter {
            number,
            kept,
            reply,
            requests: requests.clone(),
        }));
        answer
            .await
            .map_err(|_| failure("the wait for a lock was cut off"))?
    }
}

/// Holds off the next holders of `locks` until `transaction` ends, and finds one that is already lost.
pub(super) async fn first_lost(
    transaction: &mut PgConnection,
    locks: &[&AdvisoryLock],
) -> Result<Option<usize>, ToolError> {
    let grants = Vec::from_iter(locks.iter().filter_map(|lock| lock.grant.as_ref()));
    let numbers = Vec::from_iter(grants.iter().map(|grant| grant.number));
    select(transaction, SHARE_FENCES, numbers.clone()).await?;
    let mut wanted = HashSet::<_>::from_iter(numbers);
    wanted.extend(grants.iter().map(|grant| grant.session.token));
    let mut held = HashSet::new();
    for row in select(transaction, HOLDERS, wanted).await? {
        held.insert((Postgres::count(&row, 0)?, Postgres::count(&row, 1)?));
    }
    Ok(grants.iter().position(|grant| {
        let SessionId { process, token } = grant.session;
        !(held.contains(&(process, token)) && held.contains(&(process, grant.number)))
    }))
}

/// Runs until the store and all of its locks have been dropped.
async fn serve(pool: PgPool, mut inbox: UnboundedReceiver<Request>) {
    let mut session = None::<Session>;
    let mut waiters = Vec::<Waiter>::new();
    let mut backoff = pauses();
    loop {
        let mut requests = Vec::new();
        let arrival = inbox.recv_many(&mut requests, usize::MAX);
        if !waiters.is_empty() {
            let _ = tokio::time::timeout(backoff.next().unwrap_or_default(), arrival).await;
        } else if arrival.await == 0 {
            return;
        }
        let mut released = Vec::new();
        for request in requests {
            backoff = pauses();
            match request {
                Request::Take(waiter) => waiters.push(waiter),
                Request::Release(grant) => released.push(grant),
            }
        }
        waiters.retain(|waiter| !waiter.reply.is_closed());

        let round = within_timeout(async {
            // A session that has ended has lost its locks, but those who wait can use a new one.
            if let Some(open) = &mut session
                && open.step(released, &mut waiters).await.is_err()
            {
                session = None;
            }
            if session.is_none() && !waiters.is_empty() {
                let open = session.insert(Session::start(&pool).await?);
                open.step(Vec::new(), &mut waiters).await?;
            }
            Ok(())
        });
        if let Err(error) = round.await {
            session = None;
            refuse(&mut waiters, &error);
        }
    }
}

fn refuse(waiters: &mut Vec<Waiter>, error: &ToolError) {
    for waiter in waiters.drain(..) {
        let _ = waiter.reply.send(Err(error.clone()));
    }
}

struct Session {
    connection: PgConnection,
    id: SessionId,
    /// The server would grant this session a lock that it has, so it must not ask.
    held: HashSet<u64>,
    /// The locks whose gates it has.
    next_for: HashSet<u64>,
}

impl Session {
    async fn start(pool: &PgPool) -> Result<Self, ToolError> {
        let mut connection = pool.acquire().await.map_err(explain)?.detach();
        let row = connection.fetch_one(START_SESSION).await.map_err(explain)?;
        Ok(Self {
            connection,
            id: SessionId {
                process: Postgres::count(&row, 0)?,
                token: Postgres::count(&row, 1)?,
            },
            held: HashSet::new(),
            next_for: HashSet::new(),
        })
    }

    /// Gives up what is no longer wanted, and asks once for what is. An error ends the session.
    async fn step(
        &mut self,
        mut released: Vec<Grant>,
        waiters: &mut Vec<Waiter>,
    ) -> Result<(), ToolError> {
        released.retain(|grant| grant.session == self.id && self.held.remove(&grant.number));
        let wanted = &HashSet::from_iter(waiters.iter().map(|waiter| waiter.number)) - &self.held;
        let gates = self.next_for.extract_if(|number| !wanted.contains(number));
        let mut unwanted = HashSet::from_iter(gates.map(gate));
        unwanted.extend(released.iter().map(|grant| grant.number));
        let unlocked = self.run(RELEASE, unwanted).await?;
        for grant in released {
            grant.kept.send_replace(unlocked.contains(&grant.number));
        }

        match self.try_take(&wanted).await {
            Ok(mut taken) => {
                for waiter in waiters.extract_if(.., |waiter| taken.remove(&waiter.number)) {
                    self.grant(waiter);
                }
            }
            // A full lock table, for one, must not cost the holders their locks.
            Err(error) => {
                let partly_taken = wanted.iter().flat_map(|&number| [number, gate(number)]);
                self.run(RELEASE, partly_taken.collect()).await?;
                self.next_for.clear();
                refuse(waiters, &error);
            }
        }
        Ok(())
    }

    async fn try_take(&mut self, wanted: &HashSet<u64>) -> Result<HashSet<u64>, ToolError> {
        let gates = self.run(TAKE_GATES, wanted - &self.next_for).await?;
        self.next_for.extend(gates);
        self.run(TAKE_LOCKS, self.next_for.clone()).await
    }

    fn grant(&mut self, waiter: Waiter) {
        self.next_for.remove(&waiter.number);
        self.held.insert(waiter.number);
        // If the waiter has just left, dropping the lock releases it.
        let _ = waiter.reply.send(Ok(AdvisoryLock {
            grant: Some(Grant {
                number: waiter.number,
                session: self.id,
                kept: waiter.kept,
            }),
            requests: waiter.requests,
        }));
    }

    /// Those of `numbers` for which `sql` succeeds.
    async fn run(&mut self, sql: &str, numbers: HashSet<u64>) -> Result<HashSet<u64>, ToolError> {
        if numbers.is_empty() {
            return Ok(numbers);
        }
        let rows = select(&mut self.connection, sql, numbers).await?;
        let number = |row: &PgRow| Postgres::count(row, 0);
        rows.iter().map(number).collect()
    }
}
