#!/bin/sh
# Lists this copy of Covey among your applications. Run it again if you move the folder.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
menu=${XDG_DATA_HOME:-$HOME/.local/share}/applications
# The desktop entry's rules for a quoted program.
program=$(printf '%s' "$here/covey" | sed 's/["`$\\]/\\&/g; s/\\/\\\\/g; s/%/%%/g')
mkdir -p "$menu"
{
    grep -v -e '^Exec=' -e '^Icon=' "$here/covey.desktop"
    printf 'Exec="%s" %%f\nIcon=%s\n' "$program" "$here/covey.png"
} >"$menu/covey.desktop"
echo "Covey is in your applications menu. To take it out, delete $menu/covey.desktop"
