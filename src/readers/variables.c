#include "src/readers/variables.h"

#include <dwarf.h>
#include <stdlib.h>

#include "reports/support/text.h"

enum {
    FRAME_POINTER = 6,
    STACK_POINTER = 7,
};

struct search {
    Dwarf_Addr address;
    struct storage storage;
    gint64 frame_base; /* from the stack pointer, if it is known */
    bool has_frame_base;
};

static bool register_offset(const struct search *search, Dwarf_Word number, gint64 *offset)
{
    *offset = number == FRAME_POINTER ? search->storage.frame_pointer : 0;
    return number == FRAME_POINTER || number == STACK_POINTER;
}

/* Whether the operation gives an address in the frame; `offset` then has it. */
static bool offset_in_frame(const struct search *search, const Dwarf_Op *operation, gint64 *offset)
{
    bool is_known = false;

    *offset = 0;
    if (operation->atom == DW_OP_fbreg) {
        *offset = search->frame_base;
        is_known = search->has_frame_base;
    } else if (operation->atom == DW_OP_bregx) {
        is_known = register_offset(search, operation->number, offset);
    } else if (operation->atom >= DW_OP_breg0 && operation->atom <= DW_OP_breg31) {
        is_known = register_offset(search, operation->atom - DW_OP_breg0, offset);
    }
    *offset += (gint64)(operation->atom == DW_OP_bregx ? operation->number2 : operation->number);
    return is_known;
}

/* Returns NULL unless the location is a single operation. */
static const Dwarf_Op *location_of(Dwarf_Die *die, unsigned attribute_name, Dwarf_Addr address)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *operations = NULL;
    size_t count = 0;

    return dwarf_attr(die, attribute_name, &attribute) &&
                   dwarf_getlocation_addr(&attribute, address, &operations, &count, 1) == 1 &&
                   count == 1
               ? operations
               : NULL;
}

static void find_frame_base(struct search *search, Dwfl_Module *module, Dwarf_Die function)
{
    const Dwarf_Op *base = location_of(&function, DW_AT_frame_base, search->address);
    Dwarf_Addr bias = 0;
    Dwarf_Frame *frame = NULL;
    Dwarf_Op *operations = NULL;
    size_t count = 0;

    if (base && base->atom != DW_OP_call_frame_cfa) {
        search->has_frame_base =
            register_offset(search, base->atom - DW_OP_reg0, &search->frame_base);
        return;
    }
    if (dwarf_cfi_addrframe(dwfl_module_eh_cfi(module, &bias), search->address, &frame) == 0 &&
        dwarf_frame_cfa(frame, &operations, &count) == 0 && count == 1) {
        gint64 offset = 0;
        search->has_frame_base = offset_in_frame(search, operations, &offset);
        search->frame_base = offset;
    }
    free(frame);
}

static enum result_type type_of(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    Dwarf_Word encoding = 0;

    if (!dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), &type) ||
        dwarf_peel_type(&type, &type) != 0)
        return RESULT_OTHER;
    if (dwarf_tag(&type) == DW_TAG_pointer_type)
        return RESULT_POINTER;
    dwarf_formudata(dwarf_attr(&type, DW_AT_encoding, &attribute), &encoding);
    if (encoding == DW_ATE_boolean)
        return RESULT_BOOLEAN;
    return dwarf_tag(&type) == DW_TAG_enumeration_type || encoding == DW_ATE_signed ||
                   encoding == DW_ATE_unsigned
               ? RESULT_INTEGER
               : RESULT_OTHER;
}

enum result_type result_type_of(const struct scope *scope)
{
    Dwarf_Die function = scope->die;

    return type_of(&function);
}

static bool is_in_storage(const struct search *search, Dwarf_Die *variable)
{
    const Dwarf_Op *location = location_of(variable, DW_AT_location, search->address);
    gint64 offset = 0;

    if (!location || type_of(variable) != RESULT_POINTER)
        return false;
    if (search->storage.register_number >= 0)
        return location->atom == DW_OP_reg0 + search->storage.register_number;
    return offset_in_frame(search, location, &offset) && offset == search->storage.offset;
}

const char *variable_in(Dwfl_Module *module, const struct scope *scope, Dwarf_Addr address,
                        struct storage storage)
{
    struct search search = {address, storage};
    const struct scope *outermost = scope;
    Dwarf_Die block = scope->die;
    Dwarf_Die child;

    while (outermost->caller)
        outermost = outermost->caller;
    find_frame_base(&search, module, outermost->die);
    for (bool has_block = true; has_block;) {
        has_block = false;
        for (int status = dwarf_child(&block, &child); status == 0;
             status = dwarf_siblingof(&child, &child)) {
            int tag = dwarf_tag(&child);
            if ((tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) &&
                is_in_storage(&search, &child))
                return text_of(dwarf_diename(&child));
            if (tag == DW_TAG_lexical_block && dwarf_haspc(&child, address) == 1) {
                block = child;
                has_block = true;
            }
        }
    }
    return NULL;
}
