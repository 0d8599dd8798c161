use std::time::Duration;

use serde_json::{Value, json};
use tool_runtime::{ErrorKind, RegistryBuilder, discover};
use tools::figma::Figma;

use crate::support::{Agent, Mock, Received, Reply};

const TOKEN: &str = "figd_secret";

fn tools(server: &Mock) -> RegistryBuilder {
    discover!(tools::figma).provide(Figma::new(&format!("{}/v1", server.url), TOKEN).unwrap())
}

fn text_node(id: &str) -> Value {
    let bounds = json!({ "x": 0, "y": 0, "width": 80, "height": 20 });
    json!({
        "id": id, "name": "Title", "type": "TEXT", "scrollBehavior": "SCROLLS", "blendMode": "PASS_THROUGH",
        "absoluteBoundingBox": bounds, "absoluteRenderBounds": bounds, "fills": [], "effects": [],
        "characters": "Welcome", "style": { "fontSize": 16 }, "characterStyleOverrides": [], "styleOverrideTable": {},
        "lineTypes": ["NONE"], "lineIndentations": [0],
    })
}

fn file(layers: usize) -> Value {
    let page = json!({
        "id": "0:1", "name": "Page 1", "type": "CANVAS", "scrollBehavior": "SCROLLS",
        "backgroundColor": { "r": 1, "g": 1, "b": 1, "a": 1 }, "flowStartingPoints": [], "prototypeStartNodeID": null,
        "prototypeDevice": { "type": "NONE", "rotation": "NONE" },
        "children": (0..layers).map(|index| text_node(&format!("1:{index}"))).collect::<Value>(),
    });
    json!({
        "name": "Site", "role": "owner", "lastModified": "2025-01-01T00:00:00Z", "editorType": "figma", "version": "7",
        "document": { "id": "0:0", "name": "Document", "type": "DOCUMENT", "scrollBehavior": "SCROLLS", "children": [page] },
        "components": { "2:1": { "key": "k", "name": "Button", "description": "", "documentationLinks": [], "remote": false } },
        "componentSets": {}, "schemaVersion": 0,
        "styles": { "3:1": { "key": "k", "name": "Brand", "description": "Blue", "remote": false, "styleType": "FILL" } },
    })
}

fn nodes(with_null: bool) -> Reply {
    let mut found = json!({ "1:2": { "document": text_node("1:2"), "components": {}, "componentSets": {}, "schemaVersion": 0, "styles": {} } });
    if with_null {
        found["9:9"] = Value::Null;
    }
    let reply = Reply::json(
        200,
        json!({
            "name": "Site", "role": "owner", "lastModified": "2025-01-01T00:00:00Z", "editorType": "figma", "thumbnailUrl": "", "version": "7", "nodes": found,
        }),
    );
    // The document's prose promises `null` for an unknown id, which its schema leaves out.
    if with_null {
        reply.outside_spec()
    } else {
        reply
    }
}

fn comment(day: u8, message: &Value) -> Value {
    json!({
        "id": day.to_string(), "file_key": "KEY", "parent_id": "", "message": message, "reactions": [], "order_id": "1",
        "user": { "id": "1", "handle": "designer", "img_url": "" }, "created_at": format!("2025-01-0{day}T00:00:00Z"), "resolved_at": null,
        "client_meta": { "node_id": "1:2", "node_offset": { "x": 0, "y": 0 } },
    })
}

fn answer(request: &Received, _: usize) -> Reply {
    assert_eq!(request.headers["x-figma-token"], TOKEN);
    match (request.method.as_str(), request.path.as_str()) {
        ("GET", "/v1/files/KEY") => Reply::json(200, file(1)),
        ("GET", "/v1/files/HUGE") => Reply::json(200, file(1500)),
        ("GET", "/v1/files/KEY/nodes") => nodes(request.query["ids"].contains("9:9")),
        ("GET", "/v1/images/KEY") => {
            let link = |id: &str| {
                (
                    id.to_owned(),
                    json!((id == "1:2").then_some("https://images.example/1.png")),
                )
            };
            Reply::json(
                200,
                json!({ "err": null, "images": request.query["ids"].split(',').map(link).collect::<Value>() }),
            )
        }
        ("GET", "/v1/files/KEY/comments") => Reply::json(
            200,
            json!({ "comments": ([1, 3, 2].map(|day| comment(day, &json!("Hi")))) }),
        ),
        ("POST", "/v1/files/KEY/comments") => Reply::json(
            200,
            comment(
                4,
                &serde_json::from_str::<Value>(&request.body).unwrap()["message"],
            ),
        ),
        _ => Reply::json(404, json!({ "status": 404, "err": "Not found" })),
    }
}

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
        Reply::json(
            500,
            json!({ "error": true, "status": 500, "message": "Oops" }),
        )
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
