"""The pages in the header. Every page is one folder deep, so addresses can be relative."""

_PAGES = {
    "owner": {
        "Review": "review/",
        "Videos": "owner/",
        "Dataset": "dataset/",
        "Campaign": "owner/campaign",
        "Dashboard": "owner/dashboard",
        "Fine-tune": "owner/fine-tune",
        "Evaluation": "owner/evaluation",
        "Export": "owner/export",
    },
    "adjudicator": {"Review": "review/", "Disputes": "adjudicate/", "Guidelines": "guidelines"},
    "reviewer": {"Guidelines": "guidelines"},
}


def pages_for(role: str) -> dict[str, str]:
    return _PAGES.get(role, {})
