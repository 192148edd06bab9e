"""Stages: plain functions from settings and input folders to one output folder."""
