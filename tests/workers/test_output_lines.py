from xml.sax.saxutils import quoteattr

from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from workers.sumo.output_lines import Lines

VALUES = st.text("a é=<>&'\"/;lt", max_size=12)


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["edge", "edges"]),
            st.dictionaries(st.sampled_from(["id", "left", "oid"]), VALUES, min_size=1),
        )
    )
)
def test_lines_give_what_an_xml_parser_gives(elements):
    def written(tag, values):
        attributes = (f"{name}={quoteattr(it, {chr(34): '&quot;', chr(39): '&apos;'})}" for name, it in values.items())
        return f"    <{tag} {' '.join(attributes)}/>\n"

    text = f"<root>\n{''.join(written(*it) for it in elements)}</root>\n".encode()
    lines = Lines(text)
    for name, texts in lines.attributes(lines.of("edge"), ["id", "left"]).items():
        assert texts.to_pylist() == [it.get(name) for it in etree.fromstring(text).iter("edge")]
