"""The review screen: one static HTML component, brought to life by the scripts in static/."""

import json

import gradio as gr

from app.pair_fields import MAX_TEXT_CHARACTERS
from app.project import Project
from app.web.access import ROLES
from app.web.layout import STATIC, header

_STATUS = (
    '<progress id="quota" aria-label="Your progress" hidden></progress>'
    '<span id="queue-state"></span><span id="save-state" role="status"></span>'
)


def build(project: Project) -> gr.Blocks:
    screen = (STATIC / "review.html").read_text(encoding="utf-8")
    types = [each.name for each in project.settings.question_types if each.share]
    setup = {"project": project.id, "types": types, "maxCharacters": MAX_TEXT_CHARACTERS}
    script = "import(new URL('../ui/review.js', location))"
    start = f"{script}.then(review => review.start({json.dumps(setup)}))"
    top = header("Review", _STATUS, ROLES[1:])
    with gr.Blocks(title="Review · ClipQuiz", analytics_enabled=False, fill_width=True) as page:
        gr.HTML(
            html_template=f'<div id="review" class="cq">{top}{screen}</div>',
            js_on_load=start,
            apply_default_css=False,
        )
    return page
