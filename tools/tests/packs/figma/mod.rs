mod server;

use std::time::Duration;

use serde_json::{Value, json};
use tool_runtime::ErrorKind;

use crate::support::{Agent, Mock, Reply};
use server::{TOKEN, answer, tools};

#[tokio::test]
async fn a_file_is_trimmed_to_what_describes_the_design() {
    let server = Mock::of_service("figma", answer).await;
    let agent = Agent::alone(tools(&server));
    for key in [
        "KEY",
        "https://www.figma.com/design/KEY/Site?node-id=1-2",
        "https://www.figma.com/design/MAIN/branch/KEY/Site",
    ] {
        let file = agent.ok("figma_get_file", json!({ "fileKey": key })).await;
        assert_eq!(
            file["document"]["children"][0]["children"],
            json!([{
                "id": "1:0", "name": "Title", "type": "TEXT", "characters": "Welcome", "style": { "fontSize": 16 },
                "absoluteBoundingBox": { "x": 0, "y": 0, "width": 80, "height": 20 },
            }])
        );
        assert_eq!(
            file["styles"],
            json!({ "3:1": { "name": "Brand", "description": "Blue", "styleType": "FILL" } })
        );
    }
    assert_eq!(json!(server.last().query), json!({ "depth": "2" }));

    let huge = agent
        .ok(
            "figma_get_file",
            json!({ "fileKey": "HUGE", "version": "1&x=2", "geometry": "paths" }),
        )
        .await;
    assert_eq!(
        json!(server.last().query),
        json!({ "depth": "2", "version": "1&x=2", "geometry": "paths" })
    );
    let page = &huge["document"]["children"][0];
    assert_eq!(
        page["children"].as_array().unwrap().len() as u64
            + page["omittedChildren"].as_u64().unwrap(),
        1500
    );
    assert!(huge.to_string().len() < 160_000);
}

#[tokio::test]
async fn nodes_and_images_that_figma_lacks_are_named() {
    let server = Mock::of_service("figma", answer).await;
    let agent = Agent::alone(tools(&server));
    let found = agent
        .ok(
            "figma_get_nodes",
            json!({ "fileKey": "KEY", "nodeIds": ["1-2"] }),
        )
        .await;
    assert_eq!(
        (&found["nodes"]["1:2"]["characters"], &found["missing"]),
        (&json!("Welcome"), &json!([]))
    );
    assert_eq!(
        agent
            .ok(
                "figma_get_nodes",
                json!({ "fileKey": "KEY", "nodeIds": ["1:2", "9:9"] })
            )
            .await["missing"],
        json!(["9:9"])
    );

    let images = agent
        .ok(
            "figma_get_images",
            json!({ "fileKey": "KEY", "nodeIds": ["1:2", "9:9"], "format": "svg", "scale": 0.5 }),
        )
        .await;
    assert_eq!(
        images,
        json!({ "images": { "1:2": "https://images.example/1.png" }, "failed": ["9:9"] })
    );
    assert_eq!(
        json!(server.last().query),
        json!({ "ids": "1:2,9:9", "format": "svg", "scale": "0.5" })
    );
    agent
        .fails(
            "figma_get_images",
            json!({ "fileKey": "KEY", "nodeIds": ["9:9"] }),
            ErrorKind::Failed,
            "9:9",
        )
        .await;
}

#[tokio::test]
async fn comments_are_paged_and_posting_needs_consent() {
    let server = Mock::of_service("figma", answer).await;
    let post = |pin| json!({ "fileKey": "KEY", "message": "Looks \"good\"", "clientMeta": pin });
    Agent::alone(tools(&server))
        .fails(
            "figma_post_comment",
            post(json!(null)),
            ErrorKind::Denied,
            "",
        )
        .await;
    assert!(server.received().is_empty());

    let agent = Agent::approved(tools(&server));
    for (pin, sent) in [
        (json!({ "x": 1.5, "y": 2.5 }), json!({ "x": 1.5, "y": 2.5 })),
        (
            json!({ "nodeId": "1-2" }),
            json!({ "node_id": "1:2", "node_offset": { "x": 0.0, "y": 0.0 } }),
        ),
    ] {
        assert_eq!(
            agent.ok("figma_post_comment", post(pin)).await["message"],
            "Looks \"good\""
        );
        assert_eq!(
            serde_json::from_str::<Value>(&server.last().body).unwrap()["client_meta"],
            sent
        );
    }
    agent
        .ok(
            "figma_post_comment",
            json!({ "fileKey": "KEY", "message": "Yes", "commentId": "1" }),
        )
        .await;
    assert_eq!(server.last().body, r#"{"message":"Yes","comment_id":"1"}"#);
    agent
        .fails(
            "figma_post_comment",
            post(json!({ "x": 1 })),
            ErrorKind::InvalidArguments,
            "/clientMeta",
        )
        .await;

    assert_eq!(
        agent
            .ok(
                "figma_get_comments",
                json!({ "fileKey": "KEY", "offset": 1, "limit": 1 })
            )
            .await,
        json!({
            "comments": [{ "id": "2", "author": "designer", "message": "Hi", "createdAt": "2025-01-02T00:00:00Z", "nodeId": "1:2" }],
            "total": 3, "nextOffset": 2,
        })
    );
}

#[tokio::test]
async fn arguments_choose_neither_endpoint_nor_credentials() {
    let server = Mock::of_service("figma", answer).await;
    let agent = Agent::alone(tools(&server));
    for (arguments, words) in [
        (json!({ "fileKey": "../me" }), "/fileKey"),
        (
            json!({ "fileKey": "KEY", "accessToken": "t" }),
            "accessToken",
        ),
    ] {
        agent
            .fails(
                "figma_get_file",
                arguments,
                ErrorKind::InvalidArguments,
                words,
            )
            .await;
    }
    agent
        .fails(
            "figma_get_nodes",
            json!({ "fileKey": "KEY", "nodeIds": ["1:2,3:4"] }),
            ErrorKind::InvalidArguments,
            "/nodeIds/0",
        )
        .await;
    assert!(server.received().is_empty());
    agent
        .fails(
            "figma_get_file",
            json!({ "fileKey": "GONE" }),
            ErrorKind::Failed,
            "404 Not Found: Not found",
        )
        .await;
}

#[tokio::test]
async fn failures_are_reported_and_cost_no_second_request() {
    let limited = Mock::of_service("figma", |_, _| {
        Reply::json(429, json!({ "status": 429, "err": "Rate limit exceeded" }))
            .header("retry-after", "2")
    })
    .await;
    let error = Agent::alone(tools(&limited))
        .fails(
            "figma_get_file",
            json!({ "fileKey": "KEY" }),
            ErrorKind::RateLimited,
            "2 s",
        )
        .await;
    assert_eq!(
        (error.retry_delay(), limited.received().len()),
        (Some(Duration::from_secs(2)), 1)
    );

    let broken = Mock::of_service("figma", |_, _| {
        Reply::json(500, json!({ "status": 500, "err": "Oops" }))
    })
    .await;
    let arguments = json!({ "fileKey": "KEY", "message": "Hi" });
    Agent::approved(tools(&broken))
        .fails(
            "figma_post_comment",
            arguments,
            ErrorKind::OutcomeUnknown,
            "Oops",
        )
        .await;
    assert_eq!(broken.received().len(), 1);

    let refusing = Mock::of_service("figma", |_, _| {
        Reply::json(
            403,
            json!({ "status": 403, "err": format!("Invalid token {TOKEN}") }),
        )
    })
    .await;
    Agent::alone(tools(&refusing))
        .fails(
            "figma_get_file",
            json!({ "fileKey": "KEY" }),
            ErrorKind::Failed,
            "Invalid token [redacted]",
        )
        .await;

    let target = refusing.url.clone();
    let moved = Mock::of_service("figma", move |_, _| {
        Reply::redirect(302, &target).outside_spec()
    })
    .await;
    Agent::alone(tools(&moved))
        .fails(
            "figma_get_comments",
            json!({ "fileKey": "KEY" }),
            ErrorKind::Failed,
            "Redirects are not followed",
        )
        .await;
    assert_eq!(refusing.received().len(), 1);
}

#[tokio::test]
async fn a_services_own_secrets_reach_no_error() {
    let words = |secret| format!("GET https://upstream.example/?token={secret} failed");
    let server = Mock::of_service("figma", move |_, _| {
        Reply::json(403, json!({ "status": 403, "err": words("hunter2") }))
    })
    .await;
    Agent::alone(tools(&server))
        .fails(
            "figma_get_file",
            json!({ "fileKey": "KEY" }),
            ErrorKind::Failed,
            &words("[redacted]"),
        )
        .await;
}
