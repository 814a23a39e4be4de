"""The Campaign page: links for other people, and how their work is set up."""

import re
import time
from typing import Any

import gradio as gr

from app import joining
from app.errors import AppError
from app.project import Project
from app.web.layout import explained, header, markup, paragraph, table
from app.wording import count
from db import campaign, checks, pairs, reviewers

_MOST_PEOPLE = 100_000
_LIMITS = {"verdicts_per_pair": (1, 15), "quota": (1, 100_000)}


def build(project: Project, pages: gr.Blocks, address: str) -> None:
    markup(header("Campaign"))
    markup(
        "<h1>Let other people review</h1><p>Make a study link for paid workers, or invite a "
        'colleague. <a href="../preview" target="_blank"><u>Preview the study.</u></a></p>'
    )
    readiness = markup()
    with gr.Row(equal_height=True):
        kind = gr.Radio(
            [
                ("Study link", "study"),
                ("Reviewer's invite", "reviewer"),
                ("Adjudicator's invite", "adjudicator"),
            ],
            value="study",
            label="A new link",
            scale=3,
        )
        cap = gr.Number(20, label="For at most (people)", precision=0)
        days = gr.Number(14, label="Days open (0: always)")
        make = gr.Button("Make link", variant="primary")
    listing = markup()
    with gr.Row(equal_height=True):
        chosen = gr.Dropdown([], show_label=False, container=False, scale=0, min_width=260)
        revoke = gr.Button("Revoke link", size="md", scale=0)
    fields = _settings_fields()
    save = gr.Button("Save settings", variant="primary")

    def links() -> tuple[Any, ...]:
        with project.db.read() as connection:
            every, setup = reviewers.all_links(connection), campaign.get(connection)
            known = checks.counts(connection)
        rows = [
            (
                f"{link.id}: {_title(link)}",
                joining.link_address(address, link, setup) if not link.revoked else "",
                f"{link.joined} of {link.cap}",
                joining.link_state(link),
                time.strftime("%d %b %H:%M", time.localtime(link.expires_at))
                if link.expires_at
                else "never",
            )
            for link in every
        ]
        live = [(f"{link.id}: {_title(link)}", link.id) for link in every if not link.revoked]
        return (
            _readiness(address, known, setup.completion_code) if every else "",
            table(("Link", "Address", "Joined", "State", "Expires"), rows) if rows else "",
            gr.update(choices=live, value=live[0][1] if live else None, visible=bool(live)),
            gr.update(visible=bool(live)),
        )

    def settings() -> list[Any]:
        with project.db.read() as connection:
            setup = campaign.get(connection)
        return [getattr(setup, name) for name in fields]

    @explained
    def make_link(name: str, people: int | None, lasts: float | None) -> None:
        if not people or not 1 <= people <= _MOST_PEOPLE or not 0 <= (lasts or 0) <= 3650:
            raise AppError("A link is for 1 person or more, and lasts up to 3650 days.")
        via, role = ("study", "reviewer") if name == "study" else ("invite", name)
        with project.db.write() as connection:
            reviewers.add_link(connection, via, role, cap=people, days=lasts)

    def revoke_link(link_id: int) -> None:
        with project.db.write() as connection:
            reviewers.change_link(connection, link_id, revoked=True)

    @explained
    def save_settings(*values: Any) -> None:
        checked = _checked(dict(zip(fields, values, strict=True)))
        with project.db.write() as connection:
            before = pairs.counts(connection).get("pending", 0)
            campaign.change(connection, **checked)
            reopened = pairs.counts(connection).get("pending", 0) - before
        note = f" {count(reopened, 'judged pair')} will wait for more verdicts, outside the export."
        gr.Info("Saved." + note * (reopened > 0))

    kind.input(lambda name: 20 if name == "study" else 1, kind, cap, show_progress="hidden")
    saved = save.click(save_settings, list(fields.values()))
    made = make.click(make_link, [kind, cap, days])
    for trigger in (pages.load, made.then, revoke.click(revoke_link, chosen).then, saved.then):
        trigger(links, None, [readiness, listing, chosen, revoke], show_progress="hidden")
    for trigger in (pages.load, saved.success):
        trigger(settings, None, list(fields.values()), show_progress="hidden")


def _settings_fields() -> dict[str, Any]:
    markup("<h2>Settings</h2><p class='quiet'>They apply at once, also to work under way.</p>")
    with gr.Row():
        fields = {
            "verdicts_per_pair": gr.Number(label="Verdicts for each pair", precision=0),
            "quota": gr.Number(label="Pairs for each participant", precision=0),
            "completion_code": gr.Textbox(
                label="Completion code", max_lines=1, placeholder="Made for you"
            ),
        }
    with gr.Row():
        fields["guidelines"] = gr.Textbox(label="Guidelines", lines=7)
        fields["consent"] = gr.Textbox(label="Consent text", lines=7)
    with gr.Accordion("Other platforms, checks and experiments", open=False):
        with gr.Row():
            fields["worker_parameter"] = gr.Textbox(
                label="Parameter with the worker's id", max_lines=1
            )
            fields["return_address"] = gr.Textbox(
                label="Return address ({code} is filled in)", max_lines=1, scale=2
            )
        with gr.Row():
            fields["check_share"] = gr.Slider(
                0, 0.5, step=0.01, label="Share of clips that are checks"
            )
            fields["blind_share"] = gr.Slider(
                0, 1, step=0.01, label="Share of pairs answered blind"
            )
            fields["scratch_share"] = gr.Slider(
                0, 1, step=0.01, label="Share of clips written from scratch"
            )
        fields["show_scores"] = gr.Checkbox(
            label="Show reviewers the agreement and the pretester's answer"
        )
    return fields


def _checked(values: dict[str, Any]) -> dict[str, Any]:
    values = {name: v.strip() if isinstance(v, str) else v for name, v in values.items()}
    for name, (least, most) in _LIMITS.items():
        if not least <= (values[name] or 0) <= most:
            raise AppError(f"The {name.replace('_', ' ')} must be {least} to {most:,}.")
    if not re.fullmatch(r"[\w.-]{1,50}", values["worker_parameter"]):
        raise AppError("The parameter's name is one word, such as PROLIFIC_PID.")
    if not re.fullmatch(r"(https?://\S+)?", values["return_address"]):
        raise AppError("The return address starts with https://, or is left empty.")
    return values


def _title(link: Any) -> str:
    return "Study" if link.via == "study" else f"{link.role.capitalize()}'s invite"


def _readiness(address: str, known: Any, code: str) -> str:
    notes = [f"The completion code is {code}."]
    if re.match(r"https?://(127\.0\.0\.1|localhost)\b", address):
        notes.append("These links work on this machine only, until you serve with --public-url.")
    notes.append(
        f"Checks: {known.right} right and {known.wrong} wrong pairs on "
        f"{count(known.clips, 'clip')}. Practice: {count(known.practice, 'pair')}."
    )
    if known.wrong < 4 or not known.practice:
        notes.append(
            "To catch careless workers, review a few clips yourself first. Mark clear cases as "
            "gold (G) or practice (P), and plant two wrong pairs (W) in each."
        )
    return paragraph(" ".join(notes), "activity")
