//! The tokeniser behind memory search and tool search. Memories' terms are stored, so a change here
//! is a migration.

/// The unaccented letter for each of U+00E0 to U+017F, or `_` where there is none.
const UNACCENTED: &[u8; 160] = b"aaaaaa_ceeeeiiii_nooooo_ouuuuy_y\
    aaaaaaccccccccddddeeeeeeeeeegggggggghhhhiiiiiiiiii__jjkk_llllllllllnnnnnn___oooooo__rrrrrrssssssssttttttuuuuuuuuuuuuwwyyyzzzzzzs";

/// The words of `text`, in order, in lower case and without accents.
pub(crate) fn words(text: &str) -> Vec<String> {
    let letters = fold(text);
    let mut words = Vec::new();
    let in_word = |letter: char| {
        letter.is_alphanumeric() || letter == '.' || is_unspaced(letter) || is_indic(letter)
    };
    let runs = letters.split(|&letter| !in_word(letter));
    for run in runs.flat_map(|run| run.chunk_by(|&a, &b| is_unspaced(a) == is_unspaced(b))) {
        match is_unspaced(run[0]) && run.len() > 1 {
            // Without spaces there is no telling where words end, so every pair of neighbours is one.
            true => words.extend(run.windows(2).map(String::from_iter)),
            false => words.push(run.iter().collect()),
        }
    }
    words
}

/// Evens out case, accents, full-width forms and digit grouping. Only decimal points stay points.
fn fold(text: &str) -> Vec<char> {
    let mut lower = Vec::with_capacity(text.len());
    for letter in text.chars() {
        match letter.is_ascii() {
            true => lower.push(letter.to_ascii_lowercase()),
            false => lower.extend(letter.to_lowercase()),
        }
    }
    let is_digit = |at: usize| lower.get(at).is_some_and(char::is_ascii_digit);
    let mut folded = Vec::with_capacity(lower.len());
    for (at, &letter) in lower.iter().enumerate() {
        let within_number = at > 0 && is_digit(at - 1) && is_digit(at + 1);
        match letter {
            ',' if within_number && is_digit(at + 2) && is_digit(at + 3) && !is_digit(at + 4) => {}
            '.' if !within_number => folded.push(' '),
            '\u{300}'..='\u{36f}' => {}
            'ß' => folded.extend(['s', 's']),
            'ς' => folded.push('σ'),
            '\u{e0}'..='\u{17f}' => folded.push(match UNACCENTED[letter as usize - 0xe0] {
                b'_' => letter,
                plain => char::from(plain),
            }),
            '０'..='９' | 'ａ'..='ｚ' => {
                folded.extend(char::from_u32(u32::from(letter) - 0xfee0))
            }
            _ => folded.push(letter),
        }
    }
    folded
}

/// Whether `letter` is of a script in which spaces do not mark words: Thai, Lao, Myanmar, Khmer,
/// kana, Han, and Korean, which joins particles to them.
pub fn is_unspaced(letter: char) -> bool {
    matches!(letter,
        '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3040}'..='\u{30ff}'
        | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{20000}'..='\u{323af}')
}

/// Includes the marks that join consonants, which Unicode does not count as letters, but not the full stops.
fn is_indic(letter: char) -> bool {
    matches!(letter, '\u{900}'..='\u{963}' | '\u{966}'..='\u{dff}')
}
