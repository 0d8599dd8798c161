//! The test kit for backends, on ours and on a user's.

use tool_runtime::Store;
use tool_runtime::testing::check_backend;
use tool_runtime_tests::SimpleBackend;

use crate::support::Place;

on_every_store!(our_backend_passes);

async fn our_backend_passes(place: Place) {
    let replica = place.reopened();
    check_backend(place.store.clone(), replica).await.unwrap();
}

#[tokio::test]
async fn a_backend_needs_no_term_index() {
    let store = Store::new(SimpleBackend::default());
    check_backend(store.clone(), store).await.unwrap();
}

#[tokio::test]
#[should_panic(expected = "a lock has one holder")]
async fn a_backend_whose_locks_exclude_nobody_fails() {
    let backend = SimpleBackend::default();
    let _ = check_backend(Store::new(backend.clone()), Store::new(backend)).await;
}
