"""The demos, by kind."""

from collections.abc import Callable
from pathlib import Path

from cli.demo.everything import write_everything_demo
from cli.demo.immune import write_immune_demo
from cli.demo.lung import write_lung_demo
from cli.demo.slides import write_slides_demo
from cli.demo.study import write_demo

DEMOS: dict[str, Callable[[Path], None]] = {
    "cells": write_demo,
    "slides": write_slides_demo,
    "immune": write_immune_demo,
    "lung": write_lung_demo,
    "all": write_everything_demo,
}
