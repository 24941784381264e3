//! Vector components: `.xy`, `.rgb`, `.s0F`, `.lo`.

pub const HALVES: [&str; 4] = ["lo", "hi", "even", "odd"];

/// The components that `name` selects from a vector of `width`, or why it selects none.
pub fn components(name: &str, width: u8) -> Result<Vec<u8>, String> {
    let half = width.div_ceil(2);
    match name {
        "lo" => return Ok((0..half).collect()),
        "hi" => return Ok((half..2 * half).collect()),
        "even" => return Ok((0..half).map(|component| 2 * component).collect()),
        "odd" => return Ok((0..half).map(|component| 2 * component + 1).collect()),
        _ => {}
    }
    let (letters, alphabet) = match name.strip_prefix(['s', 'S']) {
        Some(digits) => (digits.to_ascii_lowercase(), "0123456789abcdef"),
        None if name.starts_with(['r', 'g', 'b', 'a']) => (name.into(), "rgba"),
        None => (name.into(), "xyzw"),
    };
    let mut components = Vec::new();
    for letter in letters.chars() {
        match alphabet.find(letter) {
            Some(component) if component < width.into() => components.push(component as u8),
            Some(_) => return Err(format!("`{letter}` is past its {width} components")),
            None if alphabet.len() == 4 && "xyzwrgba".contains(letter) => {
                return Err("`xyzw` and `rgba` cannot be mixed".into());
            }
            None => return Err(format!("`{letter}` is not a component")),
        }
    }
    match components.len() {
        1 | 2 | 3 | 4 | 8 | 16 => Ok(components),
        count => Err(format!("it selects {count} components, not 1, 2, 3, 4, 8 or 16")),
    }
}

/// The swizzles worth offering for a vector of `width`.
pub fn common(width: u8) -> Vec<String> {
    let named = &"xyzw"[..usize::from(width.min(4))];
    let mut names: Vec<String> = named.chars().map(String::from).collect();
    names.extend((2..=named.len()).map(|length| named[..length].to_owned()));
    names.extend((0..width).map(|component| format!("s{component:x}")));
    names.extend(HALVES.map(String::from));
    names
}
