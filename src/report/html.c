/* Text, quantities and the style sheet of a page. */
#include "report/page.h"

/* The colours are mostly Okabe and Ito's, which colour-blind readers can tell apart. */
static const char style[] =
    ":root{color-scheme:light "
    "dark;--ink:#1c2126;--soft:#5b6670;--line:#d9dee3;--paper:#fff;--tint:#f3f5f7}"
    "@media(prefers-color-scheme:dark){:root{--ink:#e6e9ec;--soft:#9aa5b0;--line:#38414a;"
    "--paper:#14181c;--tint:#1e242a}}\n"
    "body{font:15px/1.5 system-ui,sans-serif;color:var(--ink);background:var(--paper);"
    "max-width:1040px;margin:0 auto;padding:24px 20px 60px;overflow-wrap:anywhere}\n"
    "h1{font-size:24px;margin:0}h2{font-size:18px;margin:32px 0 8px}h3{font-size:15px;margin:16px "
    "0 4px}"
    "p{margin:6px 0}.soft{color:var(--soft)}code{font:13px ui-monospace,monospace}\n"
    ".wide{overflow-x:auto}table{border-collapse:collapse;width:100%;font-variant-numeric:tabular-"
    "nums}"
    "th,td{text-align:left;padding:5px 14px 5px 0;border-bottom:1px solid var(--line);"
    "vertical-align:top;overflow-wrap:normal}th{color:var(--soft);font-weight:500}"
    ".n{text-align:right;white-space:nowrap}\n"
    "ol{margin:0;padding:10px 16px 10px "
    "36px;background:var(--tint);border-radius:6px}li{margin:4px 0}\n"
    ".bar{display:flex;height:22px;margin:10px 0 4px;border-radius:4px;overflow:hidden}"
    ".bar span,.key "
    "i,.meter{background:currentColor}.meter{display:block;height:10px;margin-top:6px}"
    ".key{margin-right:16px;display:inline-block}"
    ".key i{display:inline-block;width:10px;height:10px;margin-right:6px;border-radius:2px}\n"
    "svg{display:block;width:100%;height:auto;font-size:12px}svg.chart{max-width:680px}"
    "svg text{fill:var(--soft)}svg rect,svg circle{fill:currentColor}svg .lane{color:var(--tint)}"
    "svg line{stroke:var(--line)}svg .mark{stroke:var(--soft);stroke-dasharray:4 3}"
    "svg polyline{fill:none;stroke:currentColor;stroke-width:2}\n"
    ".c0{color:#0072b2}.c1{color:#e69f00}.c2{color:#009e73}.c3{color:#cc79a7}.c4{color:#c9bd22}"
    ".c5{color:#d55e00}.c6{color:#56b4e9}.c7{color:#7b61c4}.cx{color:#98a2ab}.ink{color:var(--ink)}"
    "\n";

const char *html_text(struct arena *arena, const char *text)
{
    struct text out = { .arena = arena };
    for (const char *at = printable(arena, text); *at; at++)
        if (strchr("<>&\"'", *at))
            text_format(&out, "&#%d;", *at);
        else
            text_append(&out, at, 1);
    return text_string(&out);
}

const char *html_name(struct arena *arena, const char *name)
{
    enum { LONGEST = 60 };
    size_t length = strnlen(name, LONGEST);
    while (length > 0 && (name[length] & 0xc0) == 0x80) /* within a character */
        length--;
    return arena_format(arena, "%s%s", html_text(arena, arena_copy(arena, name, length)),
                        name[length] ? "&hellip;" : "");
}

/* With three digits, in the largest unit that leaves one before the point. */
static const char *scaled(struct arena *arena, double value, const char *const units[], int count)
{
    int unit = 0;
    for (; unit + 1 < count && value >= 999.5; unit++)
        value /= 1000;
    return arena_format(arena, value >= 999.5 && value < 1e9 ? "%.0f&nbsp;%s" : "%.3g&nbsp;%s",
                        value, units[unit]);
}

const char *html_seconds(struct arena *arena, double seconds)
{
    static const char *const units[] = { "ns", "&micro;s", "ms", "s" };
    return seconds == 0 ? "0" : scaled(arena, 1e9 * seconds, units, COUNT_OF(units));
}

const char *html_bytes(struct arena *arena, double bytes)
{
    static const char *const units[] = { "B", "kB", "MB", "GB", "TB" };
    return scaled(arena, bytes, units, COUNT_OF(units));
}

const char *html_count(struct arena *arena, size_t count)
{
    return count < 1000
               ? arena_format(arena, "%zu", count)
               : arena_format(arena, "%s,%03zu", html_count(arena, count / 1000), count % 1000);
}

void html_begin(struct text *out, const char *title)
{
    const char *safe = html_text(out->arena, title);
    text_format(out,
                "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
                "<meta http-equiv=\"Content-Security-Policy\" "
                "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
                "<title>%s: hetmap report</title>\n<style>\n%s</style></head><body>\n<h1>%s</h1>\n",
                safe, style, safe);
}

void html_table(struct text *out, const char *headings)
{
    text_add(out, "<div class=\"wide\"><table><tr>");
    for (char *rest = arena_format(out->arena, "%s", headings), *heading;
         (heading = strsep(&rest, "|"));)
        text_format(out, "<th%s>%s</th>", *heading == '>' ? " class=\"n\"" : "",
                    heading + (*heading == '>'));
    text_add(out, "</tr>\n");
}

const char *html_colour(struct arena *arena, int rank)
{
    return rank < COLOURS ? arena_format(arena, "c%d", rank) : "cx";
}

void html_key(struct text *out, int rank, const char *safe_label)
{
    text_format(out, "<span class=\"key\"><i class=\"%s\"></i>%s</span>",
                html_colour(out->arena, rank), safe_label);
}
