use std::fs;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;
use tool_runtime::{Effect, ErrorKind};

use super::Folder;
use crate::support::Agent;

fn little_endian(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn big_endian(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_be_bytes).collect()
}

#[tokio::test]
async fn text_is_appended_in_the_files_own_charset() {
    let folder = Folder::with(&[]);
    let (agent, file) = (Agent::approved(folder.tools()), folder.root.join("log"));
    let long = format!("\u{feff}{}", "é😀€".repeat(30_000));
    for encode in [little_endian, big_endian, |text: &str| text.into()] {
        for old in ["\u{feff}", "\u{feff}café\r\n", &long] {
            fs::write(&file, encode(old)).unwrap();
            let arguments = json!({ "path": "log", "content": "thé 😀", "append": true });
            let saved = agent.ok("file_write", arguments).await;
            let expected = encode(&format!("{old}thé 😀"));
            assert!(fs::read(&file).unwrap() == expected);
            assert_eq!(saved["size"], expected.len());
        }
    }
}

#[tokio::test]
async fn an_append_that_would_mix_charsets_is_refused() {
    let folder = Folder::with(&[]);
    let (agent, file) = (Agent::approved(folder.tools()), folder.root.join("log"));
    let marked = little_endian("\u{feff}café");
    for (old, encoding, content) in [
        (b"caf\xe9".to_vec(), "utf8", "thé"),
        ([&[b'a'; 100_000][..], b"\xe9\n"].concat(), "utf8", "thé"),
        (little_endian("no mark"), "utf8", "tea"),
        (big_endian("no mark"), "utf8", "tea"),
        (b"\xff\xfe\0\0a\0\0\0".to_vec(), "utf8", "tea"),
        (b"\0\0\xfe\xff\0\0\0a".to_vec(), "utf8", "tea"),
        (marked[..marked.len() - 1].to_vec(), "utf8", "tea"),
        (marked.clone(), "binary", "teas"),
        (marked.clone(), "base64", &BASE64_STANDARD.encode("tea")),
    ] {
        fs::write(&file, &old).unwrap();
        let arguments =
            json!({ "path": "log", "content": content, "encoding": encoding, "append": true });
        let error = agent
            .fails("file_write", arguments, ErrorKind::Failed, "would corrupt")
            .await;
        assert_eq!(error.effect(), Effect::Nothing);
        assert!(fs::read(&file).unwrap() == old);
    }

    fs::write(&file, b"caf\xe9").unwrap();
    let bytes = json!({ "path": "log", "content": " thé", "encoding": "binary", "append": true });
    agent.ok("file_write", bytes).await;
    assert_eq!(fs::read(&file).unwrap(), b"caf\xe9 th\xe9");
}

#[tokio::test]
async fn utf16_is_read_as_text_in_pages_of_any_size() {
    let folder = Folder::with(&[]);
    let agent = Agent::alone(folder.tools());
    let text = "😀aé€😀".repeat(3);
    for encode in [little_endian, big_endian] {
        fs::write(folder.root.join("text"), encode(&format!("\u{feff}{text}"))).unwrap();
        for limit in [4, 5, 6, 7, 1000] {
            let (mut whole, mut offset) = (String::new(), json!(0));
            while !offset.is_null() {
                let arguments = json!({ "path": "text", "offset": offset, "limit": limit });
                let page = agent.ok("file_read", arguments).await;
                whole += page["content"].as_str().unwrap();
                offset = page["nextOffset"].clone();
            }
            assert_eq!(whole, text);
        }
    }
    let odd = json!({ "path": "text", "offset": 3 });
    agent
        .fails("file_read", odd, ErrorKind::InvalidArguments, "UTF-16")
        .await;
}

#[tokio::test]
async fn a_mark_is_honoured_and_any_other_charset_can_be_named() {
    let folder = Folder::with(&[]);
    let (agent, file) = (Agent::alone(folder.tools()), folder.root.join("text"));
    let unnamed = json!({ "path": "text" });
    for (bytes, charset, text) in [
        (&b"caf\xe9 \x80"[..], "cp1252", "café €"),
        (b"\x93\xfa\x96\x7b", "Shift_JIS", "日本"),
        (b"h\0i\0", "utf-16le", "hi"),
    ] {
        fs::write(&file, bytes).unwrap();
        let refused = agent.fails("file_read", unnamed.clone(), ErrorKind::Failed, "`charset`");
        refused.await;
        let named = json!({ "path": "text", "charset": charset });
        assert_eq!(agent.ok("file_read", named).await["content"], text);
    }
    fs::write(&file, "\u{feff}café").unwrap();
    for arguments in [unnamed, json!({ "path": "text", "charset": "latin1" })] {
        assert_eq!(agent.ok("file_read", arguments).await["content"], "café");
    }
    let unknown = json!({ "path": "text", "charset": "klingon" });
    (agent.fails(
        "file_read",
        unknown,
        ErrorKind::InvalidArguments,
        "/charset",
    ))
    .await;
}

#[tokio::test]
async fn a_name_is_found_however_its_accents_are_composed() {
    let (composed, decomposed) = ("Köln/Bäcker.txt", "Ko\u{308}ln/Ba\u{308}cker.txt");
    for (stored, asked) in [(composed, decomposed), (decomposed, composed)] {
        let folder = Folder::with(&[]);
        let (agent, file) = (Agent::approved(folder.tools()), folder.root.join(stored));
        fs::create_dir(file.parent().unwrap()).unwrap();
        fs::write(&file, "Brot").unwrap();
        let page = agent.ok("file_read", json!({ "path": asked })).await;
        assert_eq!(page["content"], "Brot");
        let more = json!({ "path": asked, "content": "zeit", "append": true });
        agent.ok("file_write", more).await;
        assert_eq!(fs::read_to_string(&file).unwrap(), "Brotzeit");
    }
}
