"""Guided exercises for a class."""

import streamlit as st

from probing.core import paths
from probing.ui import address, downloads, glossary, lesson_blocks, lesson_files

texts = lesson_files.available()
plain = {"glossary": glossary.FILE, "guide": paths.ASSETS / "teachers-guide.md"}
texts |= {name: path for name, path in plain.items() if name not in texts}
with st.container(horizontal_alignment="center"), st.container(width=860):
    name = address.select(
        "Lesson", "lesson", list(texts), None, lambda n: lesson_files.title(texts[n])
    )
    if texts[name] in plain.values():
        st.markdown(texts[name].read_text(encoding="utf-8"))
    else:
        lesson_blocks.draw(texts[name])
    with st.container(horizontal=True):
        for following in list(texts)[list(texts).index(name) + 1 :][:1]:
            link = address.link("lessons", lesson=following)
            # A plain link, so that the next lesson opens at its top.
            st.html(
                f'<a class="next" href="{link}">Next →</a>',
                width="content",
            )
        downloads.buttons(
            {"This page's Markdown": (texts[name].name, texts[name].read_bytes)}, "lesson"
        )
