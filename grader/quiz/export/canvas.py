"""Export as a Canvas QTI 1.2 package: one quiz, with a question group for each family."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from xml.etree.ElementTree import Element

from grader.core.archives import build_zip
from grader.quiz.export.canvas_items import build_item, is_single_element_question, select_element
from grader.quiz.export.markup import build_element, build_text_element, serialize_xml
from grader.quiz.export.pools import VariantPool
from grader.quiz.questions.answers.options import MultiChoiceAnswer
from grader.quiz.questions.variant import Variant

SUFFIX = ".zip"
IMPORT_INSTRUCTIONS = (
    "Import it under Settings, Import Course Content, as a QTI .zip file. The quiz is unpublished, "
    "and hides its solutions until you let students see their responses."
)
MAX_DECIMALS = 4
QTI_NAMESPACE = "http://www.imsglobal.org/xsd/ims_qtiasiv1p2"
PACKAGE_NAMESPACE = "http://www.imsglobal.org/xsd/imsccv1p1/imscp_v1p1"
SETTINGS_NAMESPACE = "http://canvas.instructure.com/xsd/cccv1p0"
SETTINGS_TYPE = "associatedcontent/imscc_xmlv1p1/learning-application-resource"


def is_suitable(variant: Variant) -> bool:
    """If only one matrix element is asked for, every known mistake must change that element."""
    if not is_single_element_question(variant):
        return True
    return select_element(variant).mistake_count == len(variant.mistakes)


def get_unsupported_reason(variant: Variant) -> str | None:
    if (variant.decimals or 0) > MAX_DECIMALS:
        return f"Canvas keeps only {MAX_DECIMALS} decimals of an answer"
    if isinstance(variant.answer_type, MultiChoiceAnswer) and not variant.key:
        return "Canvas gives marks only for ticks, and here none may be right"
    return None


def get_grading_note(variant: Variant) -> str | None:
    if is_single_element_question(variant):
        return "One number of the matrix is asked for, since Canvas has no tolerance in a grid"
    if variant.answer_type.is_composite or isinstance(variant.answer_type, MultiChoiceAnswer):
        return "Part marks, since Canvas marks each box by itself"
    return None


def build_bank(pools: Iterable[VariantPool], title: str) -> bytes:
    pools = list(pools)
    # Canvas overwrites imported content with the same identifier, so derive it from the content.
    content = [title, *(variant.fingerprint for pool in pools for variant in pool.variants)]
    quiz_id = f"g{hashlib.sha256(ascii(content).encode()).hexdigest()[:16]}"
    groups = [_build_group(pool, f"{quiz_id}_{number}") for number, pool in enumerate(pools, 1)]
    root = build_element("section", *groups, ident="root_section")
    questions_path, settings_path = f"{quiz_id}/{quiz_id}.xml", f"{quiz_id}/assessment_meta.xml"
    files = {
        "imsmanifest.xml": _build_manifest(quiz_id, questions_path, settings_path),
        questions_path: build_element(
            "questestinterop",
            build_element("assessment", root, ident=quiz_id, title=title),
            xmlns=QTI_NAMESPACE,
        ),
        settings_path: _build_settings(quiz_id, title, len(pools)),
    }
    return build_zip((name, serialize_xml(document)) for name, document in files.items())


def _build_group(pool: VariantPool, ident: str) -> Element:
    points = build_element("selection_extension", build_text_element("points_per_item", 1))
    selection = build_element(
        "selection_ordering",
        build_element("selection", build_text_element("selection_number", 1), points),
    )
    items = [
        build_item(variant, f"{ident}_{number}", f"{pool.family} {number}")
        for number, variant in enumerate(pool.variants, 1)
    ]
    for element in (selection, *items[:-1]):
        element.tail = "\n"  # one item per line
    return build_element("section", selection, *items, ident=ident, title=pool.family)


def _build_manifest(quiz_id: str, questions_path: str, settings_path: str) -> Element:
    schema = build_element(
        "metadata",
        build_text_element("schema", "IMS Content"),
        build_text_element("schemaversion", "1.1.3"),
    )
    dependency = build_element("dependency", identifierref=f"{quiz_id}_settings")
    resources = build_element(
        "resources",
        build_element(
            "resource",
            build_element("file", href=questions_path),
            dependency,
            identifier=quiz_id,
            type="imsqti_xmlv1p2",
        ),
        build_element(
            "resource",
            build_element("file", href=settings_path),
            identifier=f"{quiz_id}_settings",
            type=SETTINGS_TYPE,
            href=settings_path,
        ),
    )
    parts = schema, build_element("organizations"), resources
    return build_element(
        "manifest", *parts, identifier=f"{quiz_id}_manifest", xmlns=PACKAGE_NAMESPACE
    )


def _build_settings(quiz_id: str, title: str, points: int) -> Element:
    settings = dict(
        title=title,
        quiz_type="assignment",
        points_possible=points,
        allowed_attempts=1,
        scoring_policy="keep_highest",
        shuffle_answers="false",
        hide_results="always",  # a later student may get the same variant
        available="false",
    )
    children = (build_text_element(name, value) for name, value in settings.items())
    return build_element("quiz", *children, identifier=quiz_id, xmlns=SETTINGS_NAMESPACE)
