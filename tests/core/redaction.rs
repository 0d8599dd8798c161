use serde_json::{Value, json};
use tool_runtime::secrets::Redactor;

/// Each secret stands between « and ». Everything else must stay.
const CASES: &[&str] = &[
    // URLs
    "https://«ada:hunter2»@example.com/a?page=2",
    "postgres://«ada:p@ss»@db:5432/app",
    "redis://«:pa/ss#1»@cache and ada@example.com",
    "=https://«{{ $env.USER }}:hunter2»@example.com",
    "https://example.com:8080/@ada?mail=ada@example.com",
    "https://example.com/?key=«abc»&q=café&access_token=«my_secret»#top",
    "https://example.com/?appid=«abc»&code=US&sig=«a%2Fb»&amp;auth%5Btoken%5D=«abc»",
    "https://example.com/cb#id_token=«abc»&state=1",
    "https://example.com/?k=«a8F3kL0pQ9zX7vB2nM5cR1tY»&docId=a8F3kL0pQ9zX7vB2nM5cR1tY",
    "https://example.com/?next=«https%3A%2F%2Fa.example%2F%3Ftoken%3Dabc»&back=%2Fhome",
    "=https://example.com/?token={{ $env.TOKEN }}&pageToken=abc&apiKey=«{{ 'abc' }}»",
    "https://hooks.slack.com/services/«T01/B02/abc» https://mainnet.infura.io/v3/«abc»",
    // JSON, and templates of it
    r#"{ "password": "«a \" b»", "id": 123456789012345678901234567890, "password": "«c»" }"#,
    r#"{"body": "{\"auth\": {\"user\": \"ada\", \"pass\": \"«abc»\"}}", "max_tokens": 4096}"#,
    r#"[{"value": "«abc»", "name": "X-Shop-Key"}, {"key": "color", "value": "red"}]"#,
    r#"{"apiKeys": ["«a»", "«b»"], "secret": {"value": "«c»"}, "token": {"symbol": "LINK"}}"#,
    r#"{"sortKey": "created_2024_01", "key": "sku", "stripeKey": "«abcdef123456»"}"#,
    r#"{"token": "0x514910771AF9Ca656af840dff83E8264EcF986CA", "password": ""}"#,
    r#"={"token": "«abc»", "n": {{ $json.n }}, "h": [{"name": "Authorization", "value": "Bearer «abc»"}]}"#,
    "={\n  \"password\":\n    \"«abc»\",\n  \"n\": {{ 1 }}\n}",
    r#"={{ JSON.stringify({ api_key: "«abc»", user: $json.user }) }}"#,
    r#"={"Authorization": "Bearer {{ $('Log in').item.json.token }}", "n": {{ 1 }}}"#,
    r#"{"cut": "{\"secret\":\"«abc»\",\"user\":\"ada\"}", "token": "«ab»"#,
    // Code
    "const API_KEY = \"«abc»\"; // don't share\nlet password='«a b»', user='ada';",
    "const token: string = `«abc»`;\nconst secret = other\nconst name = 'ada'",
    "const apiKey =\n  '«abc»';",
    "const token = process.env.TOKEN || '«abc»';",
    "const secret = '«abc»' +\n  '«def»';\nconst name = 'ada';",
    "headers['Authorization'] = 'Bearer ' + '«abc»';",
    "headers = { Authorization: `Bearer ${token}`, 'x-api-key': '«abc»', Accept: 'text/csv' }",
    "request.setHeader('X-Api-Key', '«abc»'); pick(['password', 'email'])",
    "const token = await login({ url: 'https://example.com', password: '«abc»' });",
    "const token = item.json['token'].split(' ')[1]; send({ token: token, apiKey: config.key });",
    "fetch('https://example.com/?api_key=' + key + '&page=2', { method: 'GET' })",
    "if (input.password === '«abc»') return 'welcome';",
    "const basic = Buffer.from('«ada:hunter2»').toString('base64');",
    "const k = '«a8F3kL0pQ9zX7vB2nM5cR1tY»', sheetId = 'a8F3kL0pQ9zX7vB2nM5cR1tY';",
    "new Stripe('«sk_test_abcdefgh»'); call('getAllCustomerOrdersByDate')",
    "STRIPE_KEY = \"\"\"«abc»\"\"\"\nclient = Client(api_key=api_key, secret=r'«abc»', region='eu')",
    "token = os.environ.get('SHOP_TOKEN')",
    "const openaiKey = '«abc»', outputKey = 'data'; fetch(url, { credentials: 'include' })",
    "new Headers([['x-api-key', '«abc»'], ['content-type', 'text/csv']]); mail.setApiKey('«abc»')",
    r#"{"headers": [["Authorization", "«abc»"]], "fields": ["password", "email"]}"#,
    "createHmac('sha256', '«abc»'); jwt.sign({ a: 1, b: 2 }, '«abc»'); get(url, auth=('ada', '«abc»'))",
    "CREATE USER ada WITH PASSWORD '«abc»'",
    // Commands, headers, configuration and messages
    "curl -u «ada:hunter2» -H \"X-Api-Key: «abc»\" -H 'Authorization: Bearer «abc»' -H 'Accept: */*'",
    "shop --password «hunter2» --token=«abc» --user-agent 'ada'",
    "export DB_PASSWORD=«my.pass(word»\nDB_HOST=db\nAPI_KEY_2=«abc»\nTOKEN=$TOKEN",
    "Server=db;User Id=ada;Password=«hunter2»;Encrypt=true",
    "grant_type=password&client_secret=«abc»&scope=read",
    "Cookie: «a=1; b=2»\r\nAccept: */*",
    "user: ada\npassword: «hünter»\nAPI key: «abc1»",
    "<user>ada</user><password>«a b»</password>",
    "-----BEGIN RSA PRIVATE KEY-----«\nabc\n»-----END RSA PRIVATE KEY-----",
    "rejected «eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.abc» as Bearer «abc123def».",
    "Invalid token: it has expired. Basic authentication needs a password.",
];

#[test]
fn secrets_are_hidden_and_the_rest_is_kept() {
    let mut wrong = Vec::new();
    for case in CASES {
        let text = case.replace(['«', '»'], "");
        let kept: Vec<_> = case.split(['«', '»']).step_by(2).collect();
        let expected = kept.join("[redacted]");
        let mut nested = json!({ "text": text });
        Redactor::new().redact_value(&mut nested);
        let redacted = Redactor::new().redact(&text);
        if redacted != expected || nested["text"] != expected {
            wrong.push(format!("{case}\n{redacted}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn known_secrets_are_hidden_however_they_are_written() {
    let redactor = Redactor::new()
        .secret("a/b\"c")
        .secret("")
        .setting("debug")
        .setting("987654")
        .setting("abcdef")
        .setting("defghi")
        .header("Bearer opensesame")
        .url("https://me:p%2Fw@node.example/v3/pathpart?network=queryvalue");
    assert_eq!(
        redactor.redact(r#"a/b"c a%2Fb%22c a/b\"c debug abcdefghi opensesame p/w v3 pathpart network queryvalue"#),
        "[redacted] [redacted] [redacted] debug [redacted] [redacted] [redacted] v3 [redacted] network [redacted]"
    );
    assert_eq!(
        redactor.redact(r#"{"abcdef": "\u0061bcdef", "password": 123456, "n": 987654}"#),
        r#"{"[redacted]": "[redacted]", "password": "[redacted]", "n": "[redacted]"}"#
    );
    assert!(!format!("{redactor:?}").contains("abcdef"));
}

#[test]
fn any_text_loses_a_known_secret_and_json_stays_json() {
    let pieces: Vec<&str> = CASES
        .iter()
        .flat_map(|case| case.split_inclusive(|c: char| !c.is_ascii_alphanumeric()))
        .chain(["\\", "é", "😀", "\"", "'"].repeat(40))
        .collect();
    let (redactor, mut random) = (
        Redactor::new().secret("s3cr3t"),
        fastrand::Rng::with_seed(1),
    );
    for _ in 0..2000 {
        let mut parts: Vec<_> = (0..12)
            .map(|_| pieces[random.usize(..pieces.len())])
            .collect();
        parts.insert(random.usize(..12), "s3cr3t");
        let text = parts.concat();
        assert!(!redactor.redact(&text).contains("s3cr3t"), "{text}");
        let redacted = redactor.redact(&json!({ "list": [text, 1] }).to_string());
        assert_eq!(
            serde_json::from_str::<Value>(&redacted).unwrap()["list"][1],
            1
        );
    }
    let deep = format!("{}\"s3cr3t\"{}", "[".repeat(2000), "]".repeat(2000));
    assert!(!redactor.redact(&deep).contains("s3cr3t"));
}
