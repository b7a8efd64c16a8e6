//! Compares a view with its file in `snapshots/`. With `UPDATE_SNAPSHOTS=1`, writes the file.

#[track_caller]
pub fn assert_matches(name: &str, text: &str) {
    let path = format!("{}/snapshots/{name}.txt", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        std::fs::write(&path, text).unwrap();
    }
    let expected = std::fs::read_to_string(&path).unwrap();
    assert!(text == expected, "this is not {path}, which UPDATE_SNAPSHOTS=1 rewrites:\n{text}");
}
