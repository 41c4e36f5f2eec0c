"""What was made of the scans."""

from cli.report.page import Sources
from cli.report.parts import Paragraph, Part, Section


def section(sources: Sources) -> Section:
    nodes = sources.query("""
        select tumour.patient_id, tumour.volume_ml, bool_or(lobe.is_approximate) as is_approximate,
            string_agg(replace(lobe.node, '_', ' '), ' and ' order by lobe.node_number) as lobes
        from lung_nodes as tumour
        join lung_edges as edges on edges.patient_id = tumour.patient_id and tumour.node_number in (src, dst)
        join lung_nodes as lobe
            on lobe.patient_id = tumour.patient_id and lobe.node_number in (src, dst) and lobe.kind = 'lobe'
        where tumour.kind = 'tumour' group by all order by all
    """)
    if nodes.empty:
        return Section("Lung graphs", [])
    text = (
        f"{len(nodes):,} scans became graphs of ten nodes. The folder lungs, beside this page, has a picture of each "
        "one's airway, landmarks, lobes and tumour: check them before you trust a model of the graphs."
    )
    parts: list[Part] = [Paragraph(text)]
    if approximate := int(nodes["is_approximate"].sum()):
        parts.append(
            Paragraph(
                f"The lobes of {approximate:,} scans are approximate: their lungs were divided by anatomical "
                "proportions, not along the fissures. A tumour near a fissure may be joined to the wrong lobe."
            )
        )
    places = nodes.groupby("lobes")["volume_ml"].agg(["size", "median"]).round(1).reset_index()
    shown = places.set_axis(["Joined to", "Tumours", "Median volume (ml)"], axis="columns")
    parts.append(sources.grid("tumours", "Where the tumours lie. The file lists each.", nodes, shown))
    return Section("Lung graphs", parts)
