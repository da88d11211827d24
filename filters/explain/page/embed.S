/* The page's fixed parts, as C strings. The script's files go in order of dependence. */
    .section .rodata
    .global page_html, page_script
page_html:
    .incbin "filters/explain/page/page.html"
    .byte 0
page_script:
    .incbin "filters/explain/page/profile.js"
    .incbin "filters/explain/page/elements.js"
    .incbin "filters/explain/page/flame.js"
    .incbin "filters/explain/page/search.js"
    .incbin "filters/explain/page/functions.js"
    .incbin "filters/explain/page/source.js"
    .incbin "filters/explain/page/view.js"
    .byte 0

    .section .note.GNU-stack, "", %progbits
