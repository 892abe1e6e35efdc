"""Readers for the files that users bring: tables, case files and documents."""
