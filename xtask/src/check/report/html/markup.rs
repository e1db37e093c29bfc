//! HTML that is built so that text can only ever be text: a string gets in by being escaped.

use crate::text;

#[derive(Clone, Default)]
pub struct Markup(String);

impl<T: AsRef<str>> From<T> for Markup {
    fn from(text: T) -> Self {
        let mut escaped = String::with_capacity(text.as_ref().len());
        for character in text.as_ref().replace("\r\n", "\n").chars() {
            match character {
                '&' => escaped += "&amp;",
                '<' => escaped += "&lt;",
                '>' => escaped += "&gt;",
                '"' => escaped += "&quot;",
                '\n' => escaped.push('\n'),
                other => escaped.push(text::visible(other)),
            }
        }
        Markup(escaped)
    }
}

impl FromIterator<Markup> for Markup {
    fn from_iter<I: IntoIterator<Item = Markup>>(parts: I) -> Self {
        Markup(parts.into_iter().map(|part| part.0).collect())
    }
}

impl<T: Into<Markup>> std::ops::Add<T> for Markup {
    type Output = Markup;

    fn add(self, more: T) -> Markup {
        Markup(self.0 + &more.into().0)
    }
}

impl Markup {
    /// For the page's own fixed parts.
    pub fn literal(html: &'static str) -> Self {
        Markup(html.into())
    }

    pub fn into_string(self) -> String {
        self.0
    }
}

/// An attribute with an empty value is left out.
pub fn element(
    name: &'static str,
    attributes: &[(&'static str, &str)],
    content: impl Into<Markup>,
) -> Markup {
    let attributes = attributes.iter().filter(|(_, value)| !value.is_empty());
    let attributes = attributes.map(|(key, value)| format!(" {key}=\"{}\"", Markup::from(value).0));
    Markup(format!("<{name}{}>{}</{name}>", String::from_iter(attributes), content.into().0))
}

pub fn tag(name: &'static str, class: &str, content: impl Into<Markup>) -> Markup {
    element(name, &[("class", class)], content)
}

/// Each heading comes with its class.
pub fn table<'a>(
    class: &str,
    headings: impl IntoIterator<Item = (&'a str, &'a str)>,
    rows: impl IntoIterator<Item = Markup>,
) -> Markup {
    let headings =
        Markup::from_iter(headings.into_iter().map(|(text, class)| tag("th", class, text)));
    let rows = Markup::from_iter(rows.into_iter().map(|row| row + "\n"));
    tag("table", class, tag("thead", "", tag("tr", "", headings)) + tag("tbody", "", rows)) + "\n"
}

/// What a click on the summary shows or hides.
pub fn details(is_open: bool, summary: impl Into<Markup>, content: Markup) -> Markup {
    let open = ("open", if is_open { "open" } else { "" });
    element("details", &[open], tag("summary", "", summary) + content)
}
