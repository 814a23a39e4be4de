"""A project's settings.toml."""

import difflib
import json
import re
import tomllib
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from app.errors import AppError
from app.type_settings import TYPES_TEMPLATE, read_types
from gpn.options import PRESETS, ModelOptions, TrainingOptions
from gpn.question_types import QuestionType, with_defaults


def _setting(
    default: Any,
    meaning: str,
    limits: tuple[float, float] | None = None,
    choices: tuple[str, ...] = (),
) -> Any:
    return field(
        default=default, metadata={"meaning": meaning, "limits": limits, "choices": choices}
    )


@dataclass(frozen=True)
class Settings:
    model: str = _setting(
        ModelOptions.model, "The vision-language model: a Hugging Face name or a folder."
    )
    ranking_model: str = _setting(
        ModelOptions.ranking_model, "The SigLIP model that checks a pair against the frames."
    )
    checking_model: str = _setting(
        ModelOptions.checking_model, "The BLIP model that checks a pair's premises and answer."
    )
    hearing_model: str = _setting(
        ModelOptions.hearing_model, "The Whisper model by which A-BOT hears a clip."
    )
    use_gpu: bool = _setting(True, "Use a GPU if there is one.")
    use_int8: bool = _setting(True, "On an x86 CPU without bfloat16, multiply in 8 bits for speed.")
    pairs_per_clip: int = _setting(8, "The most pairs to propose for a clip.", (1, 20))
    cut_long_videos: bool = _setting(True, "Cut videos of over a minute into clips.")
    epochs: int = _setting(
        TrainingOptions.epochs, "Passes over the pairs in a LoRA fine-tune, at least.", (1, 100)
    )
    learning_rate: float = _setting(TrainingOptions.learning_rate, "LoRA's peak rate.", (1e-7, 0.1))
    pseudo_label_threshold: float = _setting(
        0.8, "Unreviewed pairs with this agreement or more are trained on.", (0, 1)
    )
    pseudo_label_weight: float = _setting(
        TrainingOptions.pseudo_label_weight,
        "Their weight: a confirmed pair's is 1, and 0 turns them off.",
        (0, 1),
    )

    compact_preset: str = _setting(
        ModelOptions.compact_preset,
        'The compact network: "default", or "paper" as published.',
        choices=PRESETS,
    )
    compact_steps: int = _setting(
        TrainingOptions.compact_steps, "The most steps that it trains for.", (1, 10**7)
    )
    frame_model: str = _setting(ModelOptions.frame_model, "The paper preset's timm model.")
    object_detector: str = _setting(ModelOptions.object_detector, "The paper preset's detector.")
    subtitles: str = _setting(
        "",
        "TVQA's subtitle file, from the project's folder. An .srt or .vtt needs no setting.",
    )

    server_url: str = _setting(
        "", "An OpenAI-compatible server that also drafts pairs. It is sent the clips' frames."
    )
    server_model: str = _setting("", "The name of its model.")
    server_seconds: float = _setting(120.0, "How long to wait for each reply.", (0.1, 3600))

    database_url: str = _setting(
        "", "PostgreSQL, as postgresql://user@host/name. The project moves there at the next start."
    )
    ray_address: str = _setting("", "A Ray cluster that adds and proposes, as host:port.")

    types: tuple[QuestionType, ...] = ()

    @property
    def question_types(self) -> tuple[QuestionType, ...]:
        return with_defaults(self.types)

    def model_options(self) -> ModelOptions:
        return ModelOptions(**self._shared_with(ModelOptions))

    def training_options(self) -> TrainingOptions:
        return TrainingOptions(**self._shared_with(TrainingOptions))

    def _shared_with(self, options: type) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in fields(options) if hasattr(self, f.name)}


def template() -> str:
    lines = ["# To change a setting, remove the # before it, then start ClipQuiz again."]
    for setting in fields(Settings):
        if setting.metadata:
            default = json.dumps(setting.default)
            lines += ["", f"# {setting.metadata['meaning']}", f"# {setting.name} = {default}"]
    return "\n".join([*lines, "", TYPES_TEMPLATE])


def read_settings(path: Path) -> Settings:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise AppError(f"{path} is not valid TOML in UTF-8: {error}") from error
    known = {setting.name: setting for setting in fields(Settings)}
    types = read_types(values.pop("types", []), path, other_settings=known)
    for name, value in values.items():
        if name not in known:
            hint = "".join(f" Is it {near}?" for near in difflib.get_close_matches(name, known, 1))
            raise AppError(f"{path}: there is no setting {name}.{hint}")
        default, limits = known[name].default, known[name].metadata["limits"]
        if type(value) not in ((int, float) if isinstance(default, float) else (type(default),)):
            raise AppError(f"{path}: {name} is {value!r}, but must be like {json.dumps(default)}.")
        if limits and not limits[0] <= value <= limits[1]:
            raise AppError(f"{path}: {name} is {value}, but must be {limits[0]} to {limits[1]}.")
        if (choices := known[name].metadata["choices"]) and value not in choices:
            raise AppError(f"{path}: {name} is {value!r}, but must be {' or '.join(choices)}.")
    settings = Settings(**values, types=types)
    _check_server(settings, path)
    _check_cluster(settings, path)
    return settings


def _check_server(settings: Settings, path: Path) -> None:
    if bool(settings.server_url) != bool(settings.server_model):
        raise AppError(f"{path}: server_url and server_model go together.")
    # The address is shown in messages and kept in backups, so it may hold no secret.
    if settings.server_url and not re.fullmatch(
        r"https?://[^\s@?#/][^\s@?#]*", settings.server_url
    ):
        raise AppError(
            f"{path}: server_url must be like http://localhost:8000/v1, with no password or query. "
            "A key goes in the environment variable CLIPQUIZ_SERVER_KEY."
        )


def _check_cluster(settings: Settings, path: Path) -> None:
    url = settings.database_url
    if url and (
        not re.fullmatch(r"postgresql://([^\s:@/]+@)?[^\s@/]*/[^\s@]+", url) or "password=" in url
    ):
        raise AppError(
            f"{path}: database_url must be like postgresql://user@host/name. "
            "A password goes in ~/.pgpass or the environment variable PGPASSWORD."
        )
    if settings.ray_address and not re.fullmatch(r"[\w.\[\]:-]+:\d+", settings.ray_address):
        raise AppError(f"{path}: ray_address must be like head.example.org:6379.")
