#include "src/readers/function_table.h"

#include <dwarf.h>
#include <gelf.h>
#include <stdbool.h>

/* The start of .eh_frame_hdr as linkers write it. Its entries are sorted by function. */
struct table {
    guint8 version;
    guint8 pointer_encoding;
    guint8 count_encoding;
    guint8 entry_encoding;
    gint32 frames;
    guint32 count;
    struct {
        gint32 function; /* relative to the table */
        gint32 description;
    } entries[];
};

static const struct table *find_table(Elf *elf, GElf_Phdr *segment)
{
    for (int index = 0; gelf_getphdr(elf, index, segment); index++) {
        Elf_Data *data = segment->p_type == PT_GNU_EH_FRAME
                             ? elf_getdata_rawchunk(elf, (int64_t)segment->p_offset,
                                                    segment->p_filesz, ELF_T_WORD)
                             : NULL;
        if (!data || data->d_size < sizeof(struct table))
            continue;
        const struct table *table = data->d_buf;
        bool is_usual = table->version == 1 && (table->pointer_encoding & 0x7) == DW_EH_PE_udata4 &&
                        table->count_encoding == DW_EH_PE_udata4 &&
                        table->entry_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4);
        return is_usual && table->count <= (data->d_size - sizeof *table) / sizeof *table->entries
                   ? table
                   : NULL;
    }
    return NULL;
}

guint64 function_start(Elf *elf, guint64 address)
{
    GElf_Phdr segment;
    const struct table *table = find_table(elf, &segment);
    guint64 start = 0;

    for (guint32 low = 0, high = table ? table->count : 0; low < high;) {
        guint32 middle = low + (high - low) / 2;
        guint64 function = segment.p_vaddr + (guint64)(gint64)table->entries[middle].function;
        if (function <= address) {
            start = function;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return start;
}
