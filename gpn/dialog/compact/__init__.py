"""The QA-Cooperative network (Zhu et al., 2020), trained on the project's dialogs."""
