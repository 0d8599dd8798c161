//! Files with versions.

use tool_runtime::Artifact;

use crate::support::Place;

on_every_store!(
    versions_count_from_zero_and_keep_their_content,
    user_files_span_sessions_and_never_share_a_version,
    removal_takes_every_version,
);

async fn versions_count_from_zero_and_keep_their_content(place: Place) {
    let contents = [
        Artifact::text("one\ntwo"),
        Artifact::new(Vec::from_iter(0..=255), "image/png"),
        Artifact::text(""),
    ];
    let mut ctx = place.context("ada", "one");
    for (content, version) in contents.iter().zip(0..) {
        ctx.artifacts_mut()
            .save("a/b.bin", content.clone())
            .unwrap();
        assert_eq!(
            ctx.artifacts().load("a/b.bin").await.unwrap().as_ref(),
            Some(content)
        );
        assert_eq!(
            ctx.commit().await.unwrap().artifact_delta["a/b.bin"],
            version
        );
    }
    let files = ctx.artifacts();
    assert_eq!(files.versions("a/b.bin").await.unwrap(), [0, 1, 2]);
    assert_eq!(
        files.load("a/b.bin").await.unwrap(),
        Some(Artifact::text(""))
    );
    for (content, version) in contents.into_iter().zip(0..) {
        assert_eq!(
            files.load_version("a/b.bin", version).await.unwrap(),
            Some(content)
        );
    }
    assert_eq!(files.load_version("a/b.bin", 3).await.unwrap(), None);
    assert_eq!(files.load("0/a/b.bin").await.unwrap(), None);
    assert!(
        ctx.artifacts_mut()
            .save("x", Artifact::new("x", "text/plain\nmore"))
            .is_err()
    );
}

async fn user_files_span_sessions_and_never_share_a_version(place: Place) {
    let (mut one, mut two) = (place.context("ada", "one"), place.context("ada", "two"));
    one.artifacts_mut()
        .save("notes", Artifact::text("mine"))
        .unwrap();
    one.artifacts_mut()
        .save("user:cv", Artifact::text("one"))
        .unwrap();
    two.artifacts_mut()
        .save("user:cv", Artifact::text("two"))
        .unwrap();
    let (first, second) = tokio::join!(one.commit(), two.commit());
    assert_eq!(
        first.unwrap().artifact_delta["user:cv"] + second.unwrap().artifact_delta["user:cv"],
        1
    );
    assert_eq!(one.artifacts().list().await.unwrap(), ["notes", "user:cv"]);
    assert_eq!(two.artifacts().list().await.unwrap(), ["user:cv"]);
}

async fn removal_takes_every_version(place: Place) {
    let mut ctx = place.context("ada", "one");
    ctx.artifacts_mut()
        .save("draft", Artifact::text("a"))
        .unwrap();
    ctx.artifacts_mut()
        .save("draft", Artifact::text("b"))
        .unwrap();
    assert_eq!(ctx.commit().await.unwrap().artifact_delta["draft"], 1);

    ctx.artifacts_mut().remove("draft").unwrap();
    assert!(ctx.artifacts().list().await.unwrap().is_empty());
    assert_eq!(ctx.artifacts().load("draft").await.unwrap(), None);
    assert!(
        ctx.commit()
            .await
            .unwrap()
            .artifacts_removed
            .contains("draft")
    );
    assert!(
        place
            .store
            .list(&Default::default())
            .await
            .unwrap()
            .is_empty()
    );
}
