//! A stand-in for Figma's API.

use serde_json::{Value, json};
use tool_runtime::{RegistryBuilder, discover};
use tools::figma::Figma;

use crate::support::{Mock, Received, Reply};

pub const TOKEN: &str = "figd_secret";

pub fn tools(server: &Mock) -> RegistryBuilder {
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

pub fn answer(request: &Received, _: usize) -> Reply {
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
