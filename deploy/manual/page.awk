# Turns a program's --help into a manual page. Its variables are name, purpose, version and date.
# The file named by `extra` holds further sections, and may be missing.
function roff(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    while (sub(/`/, "\\fB", text)) sub(/`/, "\\fR", text)
    return text ~ /^\./ ? "\\&" text : text
}

function open_section(title) {
    if (section == "EXAMPLE") print ".fi"
    if (title != section) print ".SH " title
    if (title == "EXAMPLE") print ".nf"
    section = title
}

BEGIN {
    print ".\\\" Generated from SimTrace's help."
    printf ".TH %s 1 %s \"SimTrace %s\" \"SimTrace manual\"\n", toupper(name), date, version
    printf ".nh\n.ad l\n.SH NAME\n%s \\- %s\n", roff(name), roff(purpose)
}

sub(/^Usage: /, "") {
    open_section("SYNOPSIS")
    match($0, /^[a-z-]+( [a-z]+)*/)
    printf "\\fB%s\\fR%s\n", roff(substr($0, 1, RLENGTH)), roff(substr($0, RLENGTH + 1))
    next
}

/^(Commands|Options|Example):$/ {
    open_section(toupper(substr($0, 1, length($0) - 1)))
    next
}

!NF {
    after_gap = 1
    next
}

section == "COMMANDS" && sub(/^  /, "") {
    match($0, /  +/)
    printf ".TP\n.B %s\n%s\n", substr($0, 1, RSTART - 1), roff(substr($0, RSTART + RLENGTH))
    next
}

section == "OPTIONS" && /^  -/ {
    match($0, /[^ ]  +/)
    count = split(substr($0, 1, RSTART), words, " ")
    printf ".TP\n\\fB%s\\fR%s\n", roff(words[1]), (count > 1 ? " \\fI" roff(words[2]) "\\fR" : "")
    print roff(substr($0, RSTART + RLENGTH))
    next
}

{
    if (section == "SYNOPSIS") open_section("DESCRIPTION")
    else if (after_gap && section != "EXAMPLE") print ".PP"
    after_gap = 0
    sub(/^  /, "")
    print roff($0)
}

END {
    open_section("EXIT STATUS")
    print "0 for success, 1 when the work or a check failed, and 2 for a wrong call or unusable input."
    while ((getline line < extra) > 0) print line
    printf ".SH SEE ALSO\n.BR %s (1)\n", name == "simtrace" ? "simtraced" : "simtrace"
}
