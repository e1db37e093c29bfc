//! What a source is, by its file's extension.

use camino::Utf8Path;

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    C,
    Cxx,
    Assembly,
    /// Listed among the sources but not compiled.
    Header,
    /// Goes straight to the linker.
    Object,
}

impl Language {
    pub fn of(path: &Utf8Path) -> Option<Self> {
        Some(match path.extension()? {
            "c" => Language::C,
            "cpp" | "cc" | "cxx" | "c++" | "C" | "CPP" => Language::Cxx,
            "S" | "s" => Language::Assembly,
            "h" | "hpp" | "hh" | "hxx" | "inc" | "inl" | "def" | "ipp" => Language::Header,
            "o" | "obj" => Language::Object,
            _ => return None,
        })
    }
}
