//! Numbers as people write them in prose.

use crate::decimal::Decimal;

/// The zero of each run of ten decimal digits in a script in wide use.
const ZEROS: [char; 19] = [
    '٠', '۰', '०', '০', '੦', '૦', '୦', '௦', '౦', '೦', '൦', '෦', '๐', '໐', '༠', '၀', '០', '᠐', '０',
];

/// Maps the digits, signs and separators of other scripts to ASCII.
fn ascii(c: char) -> char {
    match c {
        _ if c.is_ascii() => c,
        '−' => '-',
        '٫' | '．' => '.',
        '٬' => ',',
        _ => ZEROS
            .iter()
            .find_map(|&zero| char::from_digit(u32::from(c).checked_sub(zero.into())?, 10))
            .unwrap_or(c),
    }
}

fn is_digit(c: char) -> bool {
    ascii(c).is_ascii_digit()
}

/// Spaces that typesetters put between thousands, and the Swiss apostrophe.
fn only_groups(c: char) -> bool {
    matches!(c, '\u{202f}' | '\u{2009}' | '\u{a0}' | '\'' | '’')
}

fn is_currency(c: char) -> bool {
    matches!(c, '$' | '£' | '¥' | '\u{20a0}'..='\u{20c0}')
}

/// Every run of digits, with its sign, separators and exponent.
pub(super) fn find(text: &str) -> impl Iterator<Item = &str> {
    let mut searched = 0;
    std::iter::from_fn(move || {
        let first_digit = searched + text[searched..].find(is_digit)?;
        let start = start_of_number(&text[..first_digit]).max(searched);
        searched = text.len() - after_exponent(after_digits(&text[first_digit..])).len();
        Some(&text[start..searched])
    })
}

/// Takes in a leading point and a minus, unless they join what comes before, as in `5-10`.
fn start_of_number(before: &str) -> usize {
    let stands_free = |rest: &&str| {
        !rest.ends_with(|c: char| {
            matches!(c, '.' | '-' | '%' | ')')
                || is_digit(c)
                || c.is_lowercase()
                || c.is_uppercase()
        })
    };
    let before = before
        .strip_suffix('.')
        .filter(stands_free)
        .unwrap_or(before);
    let signed = before.strip_suffix(is_currency).unwrap_or(before);
    signed
        .strip_suffix(['-', '−'])
        .filter(stands_free)
        .unwrap_or(before)
        .len()
}

fn after_digits(mut rest: &str) -> &str {
    loop {
        rest = rest.trim_start_matches(is_digit);
        let punctuated = rest.strip_prefix(|c| matches!(ascii(c), '.' | ','));
        let grouped = || {
            rest.strip_prefix(only_groups)
                .filter(|group| group.chars().take(4).take_while(|&c| is_digit(c)).count() == 3)
        };
        match punctuated
            .filter(|more| more.starts_with(is_digit))
            .or_else(grouped)
        {
            Some(more) => rest = more,
            None => return rest,
        }
    }
}

fn after_exponent(rest: &str) -> &str {
    let exponent = || {
        let signed = rest.strip_prefix(['e', 'E'])?;
        let digits = signed.strip_prefix(['+', '-']).unwrap_or(signed);
        let after = digits.trim_start_matches(is_digit);
        let is_whole =
            after.len() < digits.len() && !after.starts_with(|c: char| c.is_ascii_alphabetic());
        is_whole.then_some(after)
    };
    exponent().unwrap_or(rest)
}

/// The numbers that one find stands for: several for `1,2,3`, and `None` when it is ambiguous.
pub(super) fn read(written: &str) -> Option<Vec<Decimal>> {
    let plain: String = written
        .chars()
        .filter(|&c| !only_groups(c) && !is_currency(c))
        .map(ascii)
        .collect();
    let one = |text: &str| Some(vec![text.parse().ok()?]);
    let (commas, points) = (plain.matches(',').count(), plain.matches('.').count());
    if commas == 0 && points <= 1 {
        return one(&plain);
    }
    if is_grouped(&plain, ',', '.') {
        return one(&plain.replace(',', ""));
    }
    let is_address = points == 3 && plain.split('.').all(|part| part.parse::<u8>().is_ok());
    let has_decimal_comma = match points {
        0 => {
            commas == 1
                && (written.contains(only_groups)
                    || plain.trim_start_matches('-').starts_with("0,"))
        }
        _ => is_grouped(&plain, '.', ',') && !is_address,
    };
    if has_decimal_comma {
        return one(&plain.replace('.', "").replace(',', "."));
    }
    let is_list = commas > 1 || (commas == 1 && points == 2);
    is_list.then(|| plain.split(',').map(|item| item.parse().ok()).collect())?
}

/// Whether `separator` divides the whole part into thousands, or into India's lakhs and crores.
fn is_grouped(number: &str, separator: char, point: char) -> bool {
    let unsigned = number.trim_start_matches('-');
    let (whole, fraction) = unsigned.split_once(point).unwrap_or((unsigned, ""));
    let groups: Vec<usize> = whole.split(separator).map(str::len).collect();
    let [first, middle @ .., 3] = groups.as_slice() else {
        return false;
    };
    let all_of = |size| (1..=size).contains(first) && middle.iter().all(|&group| group == size);
    !whole.starts_with('0')
        && !fraction.contains([separator, point])
        && (all_of(3) || (separator == ',' && all_of(2)))
}
