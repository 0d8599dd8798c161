use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};
use tool_runtime::{ErrorKind, discover};

use crate::support::Agent;

const NEW_YORK: &str = "America/New_York";

async fn date_time(arguments: Value) -> Value {
    Agent::alone(discover!(tools::dates))
        .ok("date_time", arguments)
        .await
}

#[tokio::test]
async fn now_is_the_clock_in_the_zone_asked_for() {
    let clock = || {
        SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap()
            .as_secs()
    };
    let before = clock();
    let now = date_time(json!({ "timezone": "asia/kolkata" })).await;
    assert!((before..=clock()).contains(&now["unix"].as_u64().unwrap()));
    assert!(now["iso"].as_str().unwrap().ends_with("+05:30"));
    assert_eq!(now["timezone"], "Asia/Kolkata");
}

#[tokio::test]
async fn every_spelling_with_one_meaning_is_read() {
    for (date, iso) in [
        ("2025-03-09T14:30:00Z", "2025-03-09T14:30:00+00:00"),
        ("2025-03-09T14:30:00-05:00", "2025-03-09T14:30:00-05:00"),
        (
            "2025-03-09T14:30[Europe/Paris]",
            "2025-03-09T14:30:00+01:00",
        ),
        ("2025-03-09 14:30 Europe/Paris", "2025-03-09T14:30:00+01:00"),
        ("2025-03-09 14:30 UTC+2", "2025-03-09T14:30:00+02:00"),
        ("2025-3-9 2:30pm", "2025-03-09T14:30:00+00:00"),
        ("Sun, 09 Mar 2025 14:30:00 GMT", "2025-03-09T14:30:00+00:00"),
        (
            "Sun, 9 Mar 2025 14:30:00 -0500",
            "2025-03-09T14:30:00-05:00",
        ),
        (
            "Sunday, March 9th, 2025 at 2:30 P.M.",
            "2025-03-09T14:30:00+00:00",
        ),
        ("9 Sept. 2025 12 AM", "2025-09-09T00:00:00+00:00"),
        ("March 9, 2025 at noon", "2025-03-09T12:00:00+00:00"),
        (
            "Sun Mar 09 2025 14:30:00 GMT-0500 (Eastern Standard Time)",
            "2025-03-09T14:30:00-05:00",
        ),
        ("Sun Mar  9 14:30:00 UTC 2025", "2025-03-09T14:30:00+00:00"),
        ("Sun Mar 9 14:30:00 2025 -0500", "2025-03-09T14:30:00-05:00"),
        ("25/12/2025", "2025-12-25T00:00:00+00:00"),
        ("12/25/2025", "2025-12-25T00:00:00+00:00"),
        ("05/05/2025", "2025-05-05T00:00:00+00:00"),
        ("20250309", "2025-03-09T00:00:00+00:00"),
        ("1741530600", "2025-03-09T14:30:00+00:00"),
        ("1741530600250", "2025-03-09T14:30:00.25+00:00"),
    ] {
        assert_eq!(
            date_time(json!({ "operation": "parse", "date": date })).await["iso"],
            iso,
            "{date}"
        );
    }
    let patterned =
        date_time(json!({ "operation": "parse", "date": "03/04/2025", "inputFormat": "%d/%m/%Y" }))
            .await;
    assert_eq!(
        patterned,
        json!({ "iso": "2025-04-03T00:00:00+00:00", "timezone": "UTC", "weekday": "Thursday", "unix": 1_743_638_400 })
    );
}

#[tokio::test]
async fn converts_and_formats() {
    let tokyo = json!({ "operation": "convert", "date": "2025-07-01 09:00", "timezone": NEW_YORK, "toTimezone": "Asia/Tokyo" });
    assert_eq!(date_time(tokyo).await["iso"], "2025-07-01T22:00:00+09:00");
    let settled =
        json!({ "operation": "convert", "date": "2025-11-02T01:30-05:00", "timezone": NEW_YORK });
    assert_eq!(date_time(settled).await["iso"], "2025-11-02T01:30:00-05:00");
    let written = json!({ "operation": "format", "date": "2025-03-09T14:30Z", "format": "%A %-d %B %Y, %H:%M" });
    assert_eq!(
        date_time(written).await["formatted"],
        "Sunday 9 March 2025, 14:30"
    );
}

#[tokio::test]
async fn arithmetic_knows_clock_changes_and_short_months() {
    for (date, duration, iso) in [
        ("2025-03-08 12:00", "1 day", "2025-03-09T12:00:00-04:00"),
        ("2025-03-08 12:00", "24 hours", "2025-03-09T13:00:00-04:00"),
        ("2025-11-02 00:30", "PT2H", "2025-11-02T01:30:00-05:00"),
        ("2024-01-31", "1 Year", "2025-01-31T00:00:00-05:00"),
        ("2024-01-31", "P1M", "2024-02-29T00:00:00-05:00"),
        (
            "2025-01-10",
            "2 days and 3 hours ago",
            "2025-01-07T21:00:00-05:00",
        ),
    ] {
        let arguments =
            json!({ "operation": "add", "date": date, "duration": duration, "timezone": NEW_YORK });
        assert_eq!(
            date_time(arguments).await["iso"],
            iso,
            "{date} + {duration}"
        );
    }
    let across = json!({ "operation": "difference", "date": "2025-03-01", "end": "2025-04-02", "timezone": NEW_YORK });
    assert_eq!(
        date_time(across).await["difference"],
        json!({ "iso": "P1M1D", "human": "1mo 1d", "days": 32, "seconds": 32 * 86_400 - 3600 })
    );
}

#[tokio::test]
async fn anything_ambiguous_is_refused_with_the_reason() {
    let agent = Agent::alone(discover!(tools::dates));
    let parse = |date| json!({ "operation": "parse", "date": date, "timezone": NEW_YORK });
    for (arguments, words) in [
        (parse("03/04/2025"), "could be 2025-04-03 or 2025-03-04"),
        (parse("2025-11-02 01:30"), "happens twice"),
        (parse("2025-03-09 02:30"), "does not exist"),
        (parse("2025-07-01 09:00 CST"), "several zones"),
        (parse("2025-07-01T09:00-05:00[America/New_York]"), "offset"),
        (parse("1/2/25"), "/date"),
        (parse("2025-02-30"), "/date"),
        (parse("Monday, March 9, 2025"), "is a Sunday"),
        (parse("2025-07-01 09:00 (Tokyo)"), "known form"),
        (parse("March 2025"), "/date"),
        (parse("Mar 9 2025 13 PM"), "/date"),
        (parse("2025"), "/date"),
        (parse("9 March"), "known form"),
        (json!({ "timezone": "EST" }), "/timezone"),
        (
            json!({ "timezone": "Mars/Olympus" }),
            "not an IANA time zone",
        ),
        (json!({ "format": "YYYY-MM-DD" }), "strftime"),
        (json!({ "format": "%" }), "/format"),
        (json!({ "duration": "1 day" }), "/duration"),
        (
            json!({ "operation": "convert", "date": "2025-07-01 09:00", "toTimezone": "Asia/Tokyo" }),
            "which zone",
        ),
        (
            json!({ "operation": "add", "date": "2025-03-08 02:30", "duration": "1 day", "timezone": NEW_YORK }),
            "does not exist",
        ),
        (
            json!({ "operation": "add", "duration": "9000 years" }),
            "/duration",
        ),
        (
            json!({ "operation": "difference", "date": "2025-01-01 09:00", "end": "2025-01-01T10:00+09:00" }),
            "give `timezone`",
        ),
    ] {
        agent
            .fails("date_time", arguments, ErrorKind::InvalidArguments, words)
            .await;
    }
}

#[tokio::test]
async fn today_is_the_day_in_the_zone_and_empty_parameters_are_unused() {
    let zone = "Pacific/Kiritimati";
    let now = json!({ "timezone": zone, "date": "", "duration": "", "format": "" });
    let day = |moment: &Value| moment["iso"].as_str().unwrap()[..10].to_owned();
    let before = day(&date_time(now.clone()).await);
    let today = date_time(json!({ "operation": "parse", "date": "Today", "timezone": zone })).await;
    assert!([before, day(&date_time(now).await)].contains(&day(&today)));
    assert!(today["iso"].as_str().unwrap().ends_with("T00:00:00+14:00"));
}
