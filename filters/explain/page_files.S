/* The page's fixed parts, as C strings. */
    .section .rodata
    .global page_html, page_js
page_html:
    .incbin "filters/explain/page.html"
    .byte 0
page_js:
    .incbin "filters/explain/page.js"
    .byte 0

    .section .note.GNU-stack, "", %progbits
