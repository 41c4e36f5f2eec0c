"""Fill in the report's HTML templates, escaping every value."""

from jinja2 import Environment, PackageLoader, StrictUndefined


def render(template: str, **values: object) -> str:
    templates = Environment(loader=PackageLoader("cli.report", "."), autoescape=True, undefined=StrictUndefined)
    return templates.get_template(template).render(**values)
